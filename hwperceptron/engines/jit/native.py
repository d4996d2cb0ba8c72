"""LLVM: from assembly text to object code for this processor, and from object code to a function."""

import functools
import weakref
from typing import Any

import llvmlite
import llvmlite.binding as llvm


@functools.cache
def host() -> tuple[str, str, str, str]:
    """All that object code depends on besides its source: LLVM, system, processor and its features."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features().flatten()
    return llvmlite.__version__, llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def target_machine(quick: bool = False) -> Any:
    _, triple, cpu, features = host()
    return llvm.Target.from_triple(triple).create_target_machine(
        cpu, features, opt=0 if quick else 2, jit=True
    )


def object_code(text: str, quick: bool = False) -> bytes:
    """`quick` code takes a quarter as long to compile, and twice as long to run."""
    machine = target_machine(quick)
    module = llvm.parse_assembly(text, llvm.create_context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    if not quick:  # The text is already vectorised and scheduled. LLVM's usual passes make it slower.
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    return bytes(machine.emit_object(module))


class Library:
    """Object code, ready to call for as long as this object lives."""

    def __init__(self, code: bytes) -> None:
        self._linker = llvm.create_mcjit_compiler(
            llvm.parse_assembly("", llvm.create_context()), target_machine()
        )
        # Left to the cycle collector, the linker's context could be freed before it, which crashes LLVM.
        weakref.finalize(self, self._linker.close).atexit = False
        self._linker.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._linker.finalize_object()

    def address(self, function: str) -> int:
        return int(self._linker.get_function_address(function))
