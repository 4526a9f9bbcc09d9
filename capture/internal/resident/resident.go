// Package resident shrinks the set of pages that a long-running process keeps mapped.
package resident

/*
#define _GNU_SOURCE
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

// Such an object's read-only segments differ from its file.
static int has_text_relocations(const struct dl_phdr_info *object) {
	for (int i = 0; i < object->dlpi_phnum; i++) {
		if (object->dlpi_phdr[i].p_type != PT_DYNAMIC) continue;
		const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
		for (; entry->d_tag != DT_NULL; entry++) {
			if (entry->d_tag == DT_TEXTREL || (entry->d_tag == DT_FLAGS && entry->d_un.d_val & DF_TEXTREL)) return 1;
		}
	}
	return 0;
}

static int trim_object(struct dl_phdr_info *object, size_t size, void *unused) {
	if (has_text_relocations(object)) return 0;
	const ElfW(Addr) page = sysconf(_SC_PAGESIZE);
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		if (segment->p_type != PT_LOAD || segment->p_flags & PF_W) continue;
		// A page at either end may be shared with a writable segment.
		ElfW(Addr) start = object->dlpi_addr + segment->p_vaddr, end = (start + segment->p_filesz) / page * page;
		start = (start + page - 1) / page * page;
		if (start < end) madvise((void *)start, end - start, MADV_DONTNEED);
	}
	return 0;
}

static void trim(void) { dl_iterate_phdr(trim_object, NULL); }
*/
import "C"

// Trim unmaps the read-only pages of the program and its libraries; those in use
// come back on demand. Debian's OpenCV loads some 240 libraries, and most of the
// pages that their start-up touches are never needed again. They stay in the page
// cache, where the kernel takes unmapped pages first.
func Trim() { C.trim() }
