"""Puts the executable WGSL conformance cases through `--target wgsl`.

    python3 tests/conformance/translate.py build/libweft.so ../shared/wgsl --sample 500

The translation of a strict source must be strict too, and must give the expected values with the
source's entry point and its group and binding numbers. The options are those of run.py.
"""

import ctypes as c
import sys

from run import CallFailed, Runner, kernel_options, main, structure

ModuleOptions = structure(
    ("size", c.c_size_t), ("name", c.c_char_p), ("length", c.c_size_t), ("strict", c.c_bool)
)
Binding = structure(("name", c.c_char_p), ("group", c.c_uint32), ("binding", c.c_uint32))
ModuleInfo = structure(
    ("entry_count", c.c_size_t),
    ("entries", c.c_void_p),
    ("binding_count", c.c_size_t),
    ("bindings", c.POINTER(c.POINTER(Binding))),
)


class TranslatingRunner(Runner):
    def module(self, stack, text, strict):
        options = ModuleOptions(c.sizeof(ModuleOptions), strict=strict)
        return self.create(stack, "module", text, c.byref(options))

    def places(self, module):
        self.weft.weft_module_get_info.restype = c.POINTER(ModuleInfo)
        info = self.weft.weft_module_get_info(module).contents
        bindings = [pointer.contents for pointer in info.bindings[: info.binding_count]]
        return {binding.name.decode(): (binding.group, binding.binding) for binding in bindings}

    def translate(self, module, case):
        code = c.c_char_p()
        self.call("module_translate", module, b"wgsl", kernel_options(case), c.byref(code), None)
        text = code.value
        self.weft.weft_free(code)
        return text

    def run(self, stack, case):
        try:
            strict, source = True, self.module(stack, case["source"].encode(), True)
        except CallFailed:
            strict, source = False, self.module(stack, case["source"].encode(), False)
        text = self.translate(source, case)
        places = self.places(source)
        names = {at: name for name, at in self.places(self.module(stack, text, strict)).items()}
        buffers = [buffer | {"name": names[places[buffer["name"]]]} for buffer in case["buffers"]]
        super().run(stack, case | {"source": text.decode(), "overrides": {}, "buffers": buffers})


if __name__ == "__main__":
    sys.exit(main(TranslatingRunner, __doc__))
