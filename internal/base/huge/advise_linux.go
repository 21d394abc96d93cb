package huge

import "syscall"

// advise asks for huge pages, which most distributions give only on request. A refusal costs speed alone.
func advise(memory []byte) { _ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) }
