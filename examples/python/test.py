"""Holds the module to NumPy on pinned memory, and to PyTorch on a GPU."""

import gc
import importlib
import os
import sys
import unittest

from redwave_python import pinned, swiglu


def optional(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


numpy, torch = optional("numpy"), optional("torch")


def resident_bytes():
    with open("/proc/self/statm") as pages:
        return int(pages.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


class BeforeVersion1:
    """A producer that knows no `max_version`."""

    def __init__(self, array):
        self.array = array
        self.__dlpack_device__ = array.__dlpack_device__

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@unittest.skipUnless(numpy or "CI" in os.environ, "NumPy is missing")
class WithNumpy(unittest.TestCase):
    def random(self, rows, columns):
        array = numpy.from_dlpack(pinned(rows, columns))
        array[:] = numpy.random.default_rng(rows).standard_normal((rows, columns))
        return array

    def check(self, result, gate, up):
        numpy.testing.assert_allclose(result, gate / (1 + numpy.exp(-gate)) * up, rtol=1e-5, atol=1e-7)

    def test_views_of_any_strides(self):
        a, b = self.random(30, 40), self.random(40, 30)
        repeated = numpy.broadcast_to(a[0], a.shape)
        for gate, up in [(a, a), (a.T, b), (a[3:20:2, 1::3], b.T[:9, 5:18]), (a, repeated), (a[:0], a[:0])]:
            self.check(swiglu(gate, up), gate, up)

    def test_both_sides_see_the_same_memory(self):
        a, exported = self.random(4, 3), pinned(6, 8)
        first, second = numpy.from_dlpack(exported), numpy.from_dlpack(exported, device="cpu")
        swiglu(a, a, out=first[1::2, ::2].T)
        self.check(second[1::2, ::2].T, a, a)
        self.assertEqual(numpy.count_nonzero(second), 12)

    def test_the_protocol_before_version_1(self):
        a, out = numpy.from_dlpack(BeforeVersion1(pinned(2, 5))), self.random(2, 5)
        self.assertEqual(a.tolist(), [[0] * 5] * 2)
        up = self.random(2, 5)
        swiglu(BeforeVersion1(up), up, out=out)
        self.check(out, up, up)

    def test_what_does_not_fit_is_an_error(self):
        a = self.random(4, 4)
        frozen = self.random(4, 4)
        frozen.flags.writeable = False
        misaligned = a.reshape(-1).view("uint8")[2:34].view("float32").reshape(2, 4)
        for gate, out, error, cause in [
            (a.copy(), None, ValueError, "ordinary host memory"),
            (a.view("int32"), None, TypeError, "int32, not float32"),
            (a[0], None, ValueError, "1 axes, not 2"),
            (a[::-1], None, ValueError, "negative"),
            (misaligned, None, ValueError, "multiple of 4"),
            (a[1:], None, ValueError, "shape"),
            (a, a.T, ValueError, "overlaps"),
            (a, frozen, ValueError, "read-only"),
            ([1.0], None, TypeError, "`list` is not a tensor"),
        ]:
            with self.assertRaisesRegex(error, cause):
                swiglu(gate, a, out=out)

    def test_nothing_leaks_or_goes_too_soon(self):
        a = self.random(16, 16)
        references, kept = sys.getrefcount(a), swiglu(a, a)[8:]
        for round in range(2):
            before = resident_bytes()
            for _ in range(300):
                swiglu(a, a)
                # Nobody takes this capsule.
                pinned(256, 256).__dlpack__(max_version=(1, 0))
                self.assertRaises(ValueError, swiglu, a, a, out=a)
        self.assertLess(resident_bytes() - before, 8 << 20)
        self.assertEqual(sys.getrefcount(a), references)
        self.check(kept, a[8:], a[8:])


@unittest.skipUnless(torch and torch.cuda.is_available(), "it needs PyTorch and a GPU")
class WithTorch(unittest.TestCase):
    def check(self, result, gate, up):
        torch.testing.assert_close(result, torch.nn.functional.silu(gate) * up)

    def test_transposed_and_sliced(self):
        a, b = torch.randn(300, 500, device="cuda"), torch.randn(500, 300, device="cuda")
        for gate, up in [(a.T, b), (a[7:200:3, 1::2], b.T[:65, 3:253]), (a, a[:1].expand_as(a)), (a[:0], a[:0])]:
            self.check(swiglu(gate, up), gate, up)
        out = torch.zeros(500, 600, device="cuda")
        swiglu(a, a, out=out[:, ::2].T)
        self.check(out[:, ::2].T, a, a)

    def test_on_a_stream_of_its_own(self):
        for stream in [torch.cuda.Stream(), torch.cuda.default_stream()]:
            with torch.cuda.stream(stream):
                gate, ones = torch.zeros(512, 512, device="cuda"), torch.ones(512, 512, device="cuda")
                swiglu(gate, ones)
                # The fill is still queued behind the sleep when the kernel is launched.
                torch.cuda._sleep(500_000_000)
                gate.fill_(3)
                self.check(swiglu(gate, ones), gate, ones)

    def test_what_does_not_fit_is_an_error(self):
        a = torch.ones(4, 4, device="cuda")
        self.assertRaisesRegex(ValueError, "ordinary host memory", swiglu, a, a.cpu())
        self.assertRaisesRegex(TypeError, "bfloat16, not float32", swiglu, a, a.bfloat16())
        self.assertRaisesRegex(ValueError, "overlaps", swiglu, a, a, out=a)

    def test_ten_thousand_calls_leak_nothing(self):
        def in_use(calls):
            for _ in range(calls):
                swiglu(torch.ones(512, 512, device="cuda"), a.T)
            gc.collect()
            torch.cuda.synchronize()
            return torch.cuda.memory_allocated(), torch.cuda.mem_get_info()[0], sys.getrefcount(a), resident_bytes()

        a = torch.randn(512, 512, device="cuda")
        before, after = in_use(100), in_use(10_000)
        self.assertEqual(before[:3], after[:3])
        self.assertLess(after[3] - before[3], 1 << 20)


if __name__ == "__main__":
    unittest.main(verbosity=2)
