"""`python -m voxkiln.stubs` adds the operations on VOXKILN_PATH to the package's type stubs."""

import pathlib

from ._session import front

if __name__ == "__main__":
    stub = pathlib.Path(__file__).with_name("_operations.pyi")
    stub.write_text(front("stub"), encoding="utf-8", errors="replace")
    print(f"wrote {stub}")
