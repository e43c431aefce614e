"""As much of an OpenCL host as the stored binaries need, on the first platform's first device."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p

LOADER = ctypes.CDLL("libOpenCL.so.1")
GPU = c_uint64(4)
COPY_HOST_POINTER = c_uint64(32)


def call(name, *arguments):
    status = getattr(LOADER, name)(*arguments)
    assert status == 0, f"{name} gave {status}"


def create(name, *arguments):
    function, status = getattr(LOADER, name), c_int()
    function.restype = c_void_p
    made = c_void_p(function(*arguments, byref(status)))
    assert status.value == 0, f"{name} gave {status.value}"
    return made


def info(name, *question):
    size = c_size_t()
    call(name, *question, c_size_t(0), None, byref(size))
    answer = ctypes.create_string_buffer(size.value)
    call(name, *question, size, answer, None)
    return answer


class Host:
    def __init__(self):
        self.platform, self.device = c_void_p(), c_void_p()
        call("clGetPlatformIDs", 1, byref(self.platform), None)
        call("clGetDeviceIDs", self.platform, GPU, 1, byref(self.device), None)
        self.context = create("clCreateContext", None, 1, byref(self.device), None, None)
        self.queue = create("clCreateCommandQueue", self.context, self.device, c_uint64(0))

    def from_binary(self, binary):
        contents = byref(c_size_t(len(binary))), byref(c_char_p(binary))
        name = "clCreateProgramWithBinary"
        return create(name, self.context, 1, byref(self.device), *contents, None)

    def compiled(self, source):
        text = byref(c_char_p(source))
        program = create("clCreateProgramWithSource", self.context, 1, text, None)
        call("clCompileProgram", program, 0, None, b"", 0, None, None, None, None)
        return program

    def linked(self, *programs, options=b""):
        inputs = len(programs), (c_void_p * len(programs))(*programs)
        return create("clLinkProgram", self.context, 0, None, options, *inputs, None, None)

    def buffer(self, numbers):
        contents = (c_int * len(numbers))(*numbers)
        size = c_size_t(ctypes.sizeof(contents))
        return create("clCreateBuffer", self.context, COPY_HOST_POINTER, size, contents)

    def read(self, buffer, count):
        contents = (c_int * count)()
        part = c_size_t(0), c_size_t(ctypes.sizeof(contents))
        call("clEnqueueReadBuffer", self.queue, buffer, 1, *part, contents, 0, None, None)
        return list(contents)
