"""Writes OpenCL C that calls each built-in that clang's header declares for the device."""

import re
import subprocess

EXTENSIONS = ["fp64", "int64_base_atomics", "int64_extended_atomics"] + [
    f"{space}_int32_{level}_atomics"
    for space in ("global", "local")
    for level in ("base", "extended")
]


def declarations(clang):
    enabled = "".join(f",+cl_khr_{name}" for name in EXTENSIONS)
    command = [clang, "-target", "nvptx64", "-cl-std=CL1.2", "-cl-no-stdinc", "-nogpulib", "-w"]
    command += ["-Xclang", f"-cl-ext=-all{enabled}", "-E", "-P", "-x", "cl", "-"]
    header = subprocess.check_output(command, input="#include <opencl-c.h>", text=True)
    header = re.sub(r"__attribute__\(\((overloadable|const|pure|convergent)\)\)", "", header)
    found = re.findall(r"^(\w[\w ]*?) +(\w+)\(([^()]*)\);", header, re.M)
    return [each for each in found if "image" not in each[2] and each[1] != "printf"]


def kernel_calling(number, result, name, parameters):
    own, setup, arguments = [], "", []
    for index, text in enumerate(filter(None, parameters.replace("void", "").split(","))):
        kind = re.sub(r"(?<=[\w*])[ *]\s*\w+$", lambda end: "*" * ("*" in end[0]), text.strip())
        if not re.search(r"(char|short|int|long|float|double|half|_t|_flags)\d*\b", kind):
            kind = text
        if "event_t" in kind:
            setup += f"event_t none = 0; {kind} a{index} = {'&' * ('*' in kind)}none;"
        elif "*" in kind and not re.search("global|local|constant", kind):
            setup += f"long16 room[2] = {{0}}; {kind} a{index} = ({kind})room;"
        else:
            own.append(f"{kind.replace('size_t', 'ulong')} a{index}")
        arguments.append(f"a{index}")
    call = f"{name}({', '.join(arguments)});"
    if result not in ("void", "event_t"):
        own.append(f"global {result}* out")
        call = "*out = " + call
    return f"kernel void k{number}({', '.join(own)}) {{ {setup} {call} }}\n"


def source_calling(chosen):
    return "".join(kernel_calling(number, *each) for number, each in enumerate(chosen))
