/* Has libptmark's PTWRITEs raise SIGILL on any x86-64, also one that would run them. */
#pragma once

#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PTWRITE_SIZE 5
#define PTWRITE_SITES 2

static int patch_sites(struct dl_phdr_info *object, size_t size, void *unused)
{
	static const unsigned char site[] = { 0xf3, 0x48, 0x0f, 0xae, 0xe7, 0xc3 };
	static const unsigned char ud2[] = { 0x0f, 0x0b };
	int patched = 0;

	(void)size, (void)unused;
	for (int i = 0; strstr(object->dlpi_name, "/libptmark.so") && i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		// NOLINTNEXTLINE(performance-no-int-to-ptr)
		char *at = (char *)(object->dlpi_addr + segment->p_vaddr);
		char *end = at + segment->p_filesz, *page = at - (size_t)at % getpagesize();

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
		    mprotect(page, end - page, PROT_READ | PROT_WRITE | PROT_EXEC))
			continue;
		for (; (at = memmem(at, end - at, site, sizeof(site))); patched++)
			memcpy(at, ud2, sizeof(ud2));
	}
	return patched;
}

/* Changes only this process's copy. Call it before the first mark. */
static void trap_ptwrites(void)
{
	if (dl_iterate_phdr(patch_sites, NULL) == PTWRITE_SITES)
		return;
	fputs("cannot patch the PTWRITEs of libptmark\n", stderr);
	_exit(1);
}
