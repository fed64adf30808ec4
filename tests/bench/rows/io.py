import concurrent.futures
import gzip
import struct
import tempfile
import zlib

import numpy as np
from harness import Peer, Row, exactly, workload
from rows.mesh import IN_FIELD

NIFTI_HEADER = 352
STL_HEADER, STL_RECORD = 84, np.dtype([("normal", "3f4"), ("corners", "(3,3)f4"), ("spare", "u2")])


@workload
def twice(inputs):
    """1 GiB at a side of 512."""
    return np.concatenate([inputs.field, -inputs.field])


def nifti_header(voxels):
    header = bytearray(NIFTI_HEADER)
    struct.pack_into("<i36x8h14x2h", header, 0, 348, 3, *voxels.shape[::-1], 1, 1, 1, 1, 512, 16)
    struct.pack_into("<9f", header, 76, *[1] * 8, NIFTI_HEADER)
    header[344:347] = b"n+1"
    return bytes(header)


@workload
def foreign(inputs):
    """Makes foreign.nii.gz of bone as pigz would: by zlib, in one member with no way in but its
    start, since each plane refers to the one before. The workload itself is only the size."""
    pieces = [nifti_header(inputs.bone), *(memoryview(plane).cast("B") for plane in inputs.bone)]

    def deflate(i):
        packer = zlib.compressobj(1, wbits=-15, zdict=pieces[i - 1][-32768:] if i else b"")
        ending = zlib.Z_SYNC_FLUSH if i + 1 < len(pieces) else zlib.Z_FINISH
        return packer.compress(pieces[i]) + packer.flush(ending)

    with open(inputs.folder / "foreign.nii.gz", "wb") as file:
        file.write(gzip.compress(b"")[:10])
        with concurrent.futures.ThreadPoolExecutor() as pool:
            file.writelines(pool.map(deflate, range(len(pieces))))
        file.write(gzip_tail(pieces[0], inputs.bone))
        return np.array([file.tell()])


def gzip_tail(header, voxels):
    checksum = zlib.crc32(voxels, zlib.crc32(header))
    return struct.pack("<II", checksum, (len(header) + voxels.nbytes) % 2**32)


def cupy_copy(inputs):
    import cupy

    return lambda: cupy.asarray(inputs.twice)


def numpy_load(inputs):
    return lambda: np.load(inputs.folder / "twice.npy")


def tifffile_slices(folder):
    def prepare(inputs):
        import tifffile

        files = sorted(map(str, (inputs.folder / folder).glob("*.tif")))
        return lambda: tifffile.imread(files, ioworkers=None)

    return [Peer("tifffile", "tifffile", prepare, on_gpu=False, always=True)]


def plain_write(name):
    """Of as many bytes as we wrote, a MiB at a time, to a new file that lasts until the end."""

    def prepare(inputs):
        size, piece, files = (inputs.folder / name).stat().st_size, b"\1" * 2**20, []

        def work():
            files.append(tempfile.TemporaryFile(dir=inputs.folder, buffering=0))
            return sum(files[-1].write(piece[: size - at]) for at in range(0, size, len(piece)))

        return work

    def check(_, size):
        return True, f"{size / 1e6:.0f} MB"

    return [Peer("a plain write", "tempfile", prepare, on_gpu=False, always=True, check=check)]


def is_twice(ours, inputs):
    return exactly(ours, inputs.twice)


def is_bone(ours, inputs):
    return exactly(ours, inputs.bone)


def holds_bone(_, inputs):
    """zlib would take a quarter of a minute for all of it: the first planes, and the checksum."""
    path, first = inputs.folder / "written_bone.nii.gz", inputs.bone[:32].tobytes()
    with gzip.open(path) as unpacked, open(path, "rb") as packed:
        header = unpacked.read(NIFTI_HEADER)
        packed.seek(-8, 2)
        tail = gzip_tail(header, inputs.bone)
        holds = packed.read() == tail and unpacked.read(len(first)) == first
        return holds, f"{packed.tell() / inputs.bone.nbytes:.1%} of the voxels' bytes"


def lies_on_level(faces, inputs):
    """The field is 1.2 at the corners of a sample of the triangles."""
    from scipy.ndimage import map_coordinates

    records = np.memmap(inputs.folder / "written_field.stl", STL_RECORD, "r", STL_HEADER)
    corners = records["corners"][::101].reshape(-1, 3)
    error = np.abs(map_coordinates(inputs.field, corners.T[::-1], order=1) - 1.2).max()
    return len(records) == faces.flat[0] and error < 5e-3, f"off the level by {error:.0e}"


COPIES = [Peer("CuPy's copy alone", "cupy", cupy_copy), Peer("NumPy", "numpy", numpy_load, False)]

ROWS = [
    Row("read_nrrd", ["twice"], COPIES, 65, 25, is_twice),
    Row("read_slices", ["twice"], tifffile_slices("twice"), 150, 60, is_twice),
    Row("read_plain_slices", ["twice"], tifffile_slices("plain"), 150, 60, is_twice),
    Row("write_gzip", ["bone"], plain_write("written_bone.nii.gz"), 3000, 1200, holds_bone),
    Row("read_gzip", ["bone"], [], 1500, 400, is_bone),
    Row("read_foreign_gzip", ["bone", "foreign"], [], 7000, 3000, is_bone),
    # It must take at most 1.5 times as long as its peer, which is a ratio of 0.67x.
    Row("write_stl", ["field"], plain_write("written_field.stl"), check=lies_on_level),
    Row("read_stl", ["field"], check=IN_FIELD),
]
