/* SPDX-License-Identifier: MIT */
/*
 * A time namespace moves a process's CLOCK_MONOTONIC and CLOCK_MONOTONIC_RAW, but not the times of
 * perf's events. Side data has the kernel's own times, so whoever writes one takes this off first.
 */
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In ns, and 0 outside such a namespace. The system calls are raw, so that none cancels a thread.
 */
static inline uint64_t time_offset(void)
{
	static const char key[] = "monotonic";
	char text[128] = { 0 }, *rest;
	long fd = syscall(SYS_openat, AT_FDCWD, "/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return 0;
	syscall(SYS_read, fd, text, sizeof(text) - 1);
	syscall(SYS_close, fd);
	if (strncmp(text, key, strlen(key)) != 0)
		return 0;

	uint64_t seconds = strtoll(text + strlen(key), &rest, 10);

	return seconds * 1000000000 + strtoull(rest, NULL, 10);
}
