"""Compiling a helper no further than its callers need, which cuts about a quarter from the first fit.

Numba optimises each function and makes machine code of it, and then does both again inside every caller.
No one calls a helper's own machine code, so here it gets none.
"""

from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# The library's hooks are not in Numba's reference, so a release that we have not tried compiles as usual.
_NEWEST_TRIED = 0, 68


class _LinkedOnly(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()  # what callers link in
        for own, shared in zip(self._final_module.functions, self._shared_module.functions, strict=True):
            if not own.is_declaration:
                if own.linkage.name == "external":
                    shared.linkage = "linkonce_odr"
                own.linkage = "available_externally"


class _HelperCompiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


HELPER_COMPILER = _HelperCompiler if numba.version_info.short <= _NEWEST_TRIED else Compiler
