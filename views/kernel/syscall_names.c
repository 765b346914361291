#include "views/kernel/syscall_names.h"

#include <fnmatch.h>
#include <seccomp.h>

#include "lib/intern.h"

static const struct {
	const char *machine, *native, *narrow;
} abis[] = {
	{ "x86_64", "x86_64", "x86" },
	{ "i[3-6]86", "x86", "x86" },
	{ "aarch64", "aarch64", "arm" },
	{ "arm64", "aarch64", "arm" },
	{ "arm*", "arm", "arm" },
	{ "ppc64le", "ppc64le", "ppc64le" },
	{ "riscv64", "riscv64", "riscv64" },
	{ "loongarch64", "loongarch64", "loongarch64" },
};

/* 0 if unknown. */
static u32 abi_of(const char *machine, bool narrow)
{
	for (size_t i = 0; machine && i < COUNT(abis); i++)
		if (fnmatch(abis[i].machine, machine, 0) == 0)
			return seccomp_arch_resolve_name(narrow ? abis[i].narrow : abis[i].native);
	return 0;
}

const char *syscall_name(const char *machine, bool narrow, s32 number)
{
	u32 abi = abi_of(machine, narrow);
	/* libseccomp has negative numbers of its own. */
	char *known = abi && number >= 0 ? seccomp_syscall_resolve_num_arch(abi, number) : NULL;
	const char *name = known ? intern(known) : intern_format("syscall %d", number);

	free(known);
	return name;
}
