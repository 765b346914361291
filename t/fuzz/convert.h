/* For targets whose input is a file: all that pt-report does with it, within this process. */
#pragma once

#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/context.h"
#include "report/conversion.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "lib/usage.h"
#include "t/fuzz/fuzz.h"

static char *folder;
static pid_t fuzzer;

/* The child that tries a tracepoint's format is there to die of a bad one. */
void __asan_on_error(void)
{
	if (fuzzer && getpid() != fuzzer)
		_exit(EXIT_FAILURE);
}

/* It loses a few bytes over a damaged format. */
const char *__lsan_default_suppressions(void)
{
	return "leak:libtraceevent.so";
}

const char *__lsan_default_options(void)
{
	return "print_suppressions=0";
}

static void remove_files(void)
{
	remove_all(folder);
}

/* Paths are hashed, so a run that must be repeatable names the folder in PTPRV_FUZZ_FOLDER. */
static void make_folder(void)
{
	const char *named = getenv("PTPRV_FUZZ_FOLDER");

	fuzzer = getpid();
	if (named) {
		folder = xformat("%s", named);
		require(mkdir(folder, 0700) == 0);
	} else {
		folder = xformat("%s/ptprv-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
		require(mkdtemp(folder));
	}
	atexit(remove_files);
}

/* A trace takes its date from its input, so the file always has the same date. */
static const char *save_input(struct bytes input)
{
	const char *path = intern_format("%s/input", folder);
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	require(fd >= 0 && write_all(fd, input.at, input.size) == 0);
	require(futimens(fd, (struct timespec[2]){ 0 }) == 0 && close(fd) == 0);
	return path;
}

/* The input's size picks the options. No path that it names is opened. */
static void convert(struct bytes input)
{
	static const char *const choices[] = { "--all-threads", "--quiet", "--event=*",
					       "--stacks" };
	struct report_options options;
	struct context context;
	strings argv = { 0 };

	context_init(&context, "pt-report", stderr);
	context_enter(&context);
	if (!folder)
		make_folder();
	strings_split(&argv, "pt-report --jobs=1 --text", " ");
	strings_add(&argv, "%s", choices[input.size / sizeof(u64) % COUNT(choices)]);
	strings_add(&argv, "--symfs=%s/nothing", folder);
	strings_add(&argv, "%s", save_input(input));
	strings_add(&argv, "--output=%s/out.prv", folder);
	strings_add(&argv, "--output=%s/out.pftrace", folder);
	require(options_parse(&options, (int)argv.n, argv.at) == OPTIONS_OK);

	struct conversion *conversion = conversion_new(&options, STDOUT_FILENO, stderr);

	conversion_run(conversion);
	conversion_free(conversion);
	options_free(&options);
	strings_free(&argv);
	context_free(&context);
}
