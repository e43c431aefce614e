"""Stored program binaries. Run it as `bkma-opencl run -- python3 binaries_test.py`."""

import ctypes
import struct
import unittest
from ctypes import byref, c_size_t
from pathlib import Path

from host import Host, call, create, info

STORED = Path(__file__).parents[1] / "stored/opencl"
PLATFORM_NAME, KERNEL_NUM_ARGS, COMPILE_WORK_GROUP_SIZE = 0x902, 0x1191, 0x11B1
ARG_ADDRESS_QUALIFIER, ARG_NAME = 0x1196, 0x119A
GLOBAL, LOCAL, CONSTANT, PRIVATE = 0x119B, 0x119C, 0x119D, 0x119E


def kernels(host):
    """The kernel of mirror.cl, by each way that leads to it from a stored binary."""

    def stored(name):
        return host.from_binary((STORED / name).read_bytes())

    executable = stored("executable.bin")
    call("clBuildProgram", executable, 0, None, b"-cl-kernel-arg-info", None, None)
    fresh = host.compiled((STORED / "mirror.cl").read_bytes())
    programs = [
        executable,
        host.linked(stored("object.bin"), stored("library.bin")),
        host.linked(fresh, stored("library.bin")),
    ]
    return [create("clCreateKernel", each, b"mirror") for each in programs]


class Opening(unittest.TestCase):
    def test_the_platform_keeps_its_name(self):
        name = info("clGetPlatformInfo", Host().platform, PLATFORM_NAME)
        self.assertEqual(name.value, b"bkma CUDA")

    def test_binaries_keep_their_signatures(self):
        host = Host()
        for kernel in kernels(host):
            [count] = struct.unpack("I", info("clGetKernelInfo", kernel, KERNEL_NUM_ARGS))
            names = [info("clGetKernelArgInfo", kernel, k, ARG_NAME).value for k in range(count)]
            self.assertEqual(names, [b"values", b"table", b"room", b"given", b"scale"])
            for k, space in enumerate([GLOBAL, CONSTANT, LOCAL, PRIVATE, PRIVATE]):
                found = info("clGetKernelArgInfo", kernel, k, ARG_ADDRESS_QUALIFIER)
                self.assertEqual(struct.unpack("I", found), (space,))
            group = info("clGetKernelWorkGroupInfo", kernel, host.device, COMPILE_WORK_GROUP_SIZE)
            self.assertEqual(struct.unpack("3N", group), (4, 1, 1))


class Running(unittest.TestCase):
    def test_binaries_give_the_same_values(self):
        host = Host()
        for kernel in kernels(host):
            values = host.buffer(range(0, 20, 2))
            arguments = [
                (8, bytes(values)),
                (8, bytes(host.buffer([100, 200]))),
                (4 * ctypes.sizeof(ctypes.c_int), None),
                (8, struct.pack("bi", 10, 1000)),
                (8, struct.pack("d", 0.5)),
            ]
            for k, (size, value) in enumerate(arguments):
                call("clSetKernelArg", kernel, k, c_size_t(size), value)
            offset_items_group = [byref(c_size_t(each)) for each in (2, 8, 4)]
            call(
                "clEnqueueNDRangeKernel", host.queue, kernel, 1, *offset_items_group, 0, None, None
            )
            expected = [0, 2, 2136, 2133, 2130, 2127, 2248, 2245, 2242, 2239]
            self.assertEqual(host.read(values, 10), expected)


if __name__ == "__main__":
    unittest.main()
