"""Runs `scale`, then runs it with one thread too many. Usage: scale.py LIBRARY CODE_OBJECT"""

import sys
from ctypes import CDLL, addressof, byref, c_char_p, c_int, c_size_t, c_void_p, sizeof
from pathlib import Path

hip = CDLL(sys.argv[1])
hip.hipGetErrorName.restype = c_char_p


def check(result: int) -> None:
    if result != 0:
        sys.exit(hip.hipGetErrorName(result).decode())


image = Path(sys.argv[2]).read_bytes()
module, scale, buffer = c_void_p(), c_void_p(), c_void_p()
values, factor = (c_int * 3)(1, 2, 3), c_int(7)
size = c_size_t(sizeof(values))
arguments = (c_void_p * 2)(addressof(buffer), addressof(factor))

check(hip.hipModuleLoadData(byref(module), image))
check(hip.hipModuleGetFunction(byref(scale), module, b"scale"))
check(hip.hipMalloc(byref(buffer), size))
check(hip.hipMemcpyHtoD(buffer, values, size))
check(hip.hipModuleLaunchKernel(scale, 1, 1, 1, 3, 1, 1, 0, None, arguments, None))
check(hip.hipMemcpyDtoH(values, buffer, size))
check(hip.hipModuleLaunchKernel(scale, 1, 1, 1, 4, 1, 1, 0, None, arguments, None))
print(*values, hip.hipGetErrorName(hip.hipDeviceSynchronize()).decode())
