// SPDX-License-Identifier: MIT
#include "record/mark/ptwrite.h"

#include "record/mark/chunks.h"
#include "record/mark/define.h"

#ifdef __x86_64__
#include <cpuid.h>

#define LEAF_PT 0x14
#define HAS_PTWRITE (1 << 4)

/* `ptwrite %rdi; ret`, in bytes for old assemblers. Each function begins with its instruction. */
#define SITE(name)                                                                           \
	".globl " name "\n.hidden " name "\n.type " name ", @function\n" name ":\n"          \
	".cfi_startproc\n.byte 0xf3, 0x48, 0x0f, 0xae, 0xe7\nret\n.cfi_endproc\n.size " name \
	", . - " name "\n"

__asm__(".pushsection .text\n" SITE("ptwrite_head") SITE("ptwrite_more") ".popsection\n");

bool ptwrite_prepare(void)
{
	const struct meaning sites = { DEFINE_SITES, .numbers = { (uintptr_t)ptwrite_head,
								  (uintptr_t)ptwrite_more } };
	unsigned eax, ebx, ecx, edx;
	bool offered = control->route == MARKS_BY_PTWRITE &&
		       __get_cpuid_count(LEAF_PT, 0, &eax, &ebx, &ecx, &edx) && (ebx & HAS_PTWRITE);

	/*
	 * In another PID namespace, pt-report could not tell which process the addresses belong to.
	 */
	return (offered || control->route == MARKS_BY_TRAP) && define_as(0, &sites) &&
	       !this_thread.writers[FOR_DEFINITIONS].chunk->pid_namespace;
}

#else

bool ptwrite_prepare(void)
{
	return false;
}

void ptwrite_head(uint64_t word)
{
	(void)word;
}

void ptwrite_more(uint64_t word)
{
	(void)word;
}

#endif
