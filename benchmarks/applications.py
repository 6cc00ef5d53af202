"""The examples of docs/applications.md at full size.

python -m benchmarks.applications
"""

from examples import closed_loop, vowels

if __name__ == "__main__":
    vowels.main()
    closed_loop.main()
