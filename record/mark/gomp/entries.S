/* SPDX-License-Identifier: MIT */
/*
 * Each of libgomp's functions is a jump through its struct entry. A jump leaves no frame, so the
 * runtime sees the program's own return address.
 */
#include <cet.h>

	.section .data.entries, "aw"
	.balign 8
	.globl entries, entries_end
	.hidden entries, entries_end
entries:

.macro entry name, at, version, number
	.section .rodata
.Lname\number:
	.asciz "\name"
.Lversion\number:
	.asciz "\version"

	.section .data.entries
.Lentry\number:
	.quad unbound, .Lname\number, .Lversion\number, 0, 0

	.text
	.balign 16
	.globl entry_\number
	.type entry_\number, @function
	.symver entry_\number, \name\at\version
entry_\number:
	.cfi_startproc
	_CET_ENDBR
	lea .Lentry\number(%rip), %r11
	jmp *(%r11)
	.cfi_endproc
	.size entry_\number, . - entry_\number
.endm

#include "entries.inc"

	.section .data.entries
entries_end:

/* No function of libgomp takes a floating-point argument, so these registers are all to save. */
	.text
	.type unbound, @function
unbound:
	.cfi_startproc
	_CET_ENDBR
	.irp register, rdi, rsi, rdx, rcx, r8, r9, rax
	push %\register
	.cfi_adjust_cfa_offset 8
	.endr
	mov %r11, %rdi
	call entry_bind
	mov %rax, %r11
	.irp register, rax, r9, r8, rcx, rdx, rsi, rdi
	pop %\register
	.cfi_adjust_cfa_offset -8
	.endr
	jmp *%r11
	.cfi_endproc
	.size unbound, . - unbound

	.globl task_on_libomp
	.hidden task_on_libomp
	.type task_on_libomp, @function
task_on_libomp:
	.cfi_startproc
	_CET_ENDBR
	test %r9b, %r9b /* the if clause */
	jnz 1f
	test %rdx, %rdx /* the function that copies */
	jnz task_with_copy
1:	jmp *libomp_task(%rip)
	.cfi_endproc
	.size task_on_libomp, . - task_on_libomp

	.section .note.GNU-stack, "", @progbits
