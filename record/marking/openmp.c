#include "record/marking/openmp.h"

#include <dirent.h>
#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/escape.h"
#include "lib/intern.h"
#include "lib/sys.h"
#include "record/mark/gomp/notes.h"
#include "record/process/program.h"

#define TOOL "lib/ptprv/libptomp.so"
#define GOMP_FOLDER "lib/ptprv/gomp" /* has only libgomp.so.1, a link to libomp */
#define SWITCH "lib/ptprv/libgomp.so.1" /* calls libomp or GCC's libgomp; only on x86-64 */
#define NOTES_SHOWN 8
#define INSTALL_LIBOMP "Install libomp-dev (libomp-devel with dnf), and run make again."

int openmp_prepare(strings *environment)
{
	char *tool = installed_file(TOOL), *folder = installed_file(GOMP_FOLDER);
	char *the_switch = installed_file(SWITCH);
	int err = 0;

	if (!tool) {
		err = fail("--openmp needs a tool that was not built, for lack of omp-tools.h\n"
			   "  " INSTALL_LIBOMP);
	} else {
		strings_add(environment, "OMP_TOOL=enabled");
		environment_put_first(environment, "OMP_TOOL_LIBRARIES", tool);
		/*
		 * libomp takes libgomp's place. If it were only preloaded, libgomp would still
		 * start, and bind the process to one CPU.
		 */
		if (folder && access(intern_format("%s/libgomp.so.1", folder), R_OK) == 0)
			environment_put_first(environment, "LD_LIBRARY_PATH",
					      the_switch ? dirname(the_switch) : folder);
		else
			diag_warn(
				"LLVM's libomp is missing, so programs built by gcc report nothing\n"
				"  " INSTALL_LIBOMP);
	}
	free(tool);
	free(folder);
	free(the_switch);
	return err;
}

/* Removes the notes whose names have @prefix, and warns of them. Returns whether there was any. */
static bool warn_of_notes(const char *folder, const char *prefix, const char *cause,
			  const char *way_out)
{
	struct dirent **names = NULL;
	int count = scandir(folder, &names, NULL, alphasort), notes = 0;
	buffer lines = { 0 };

	for (int i = 0; i < count; i++) {
		char *path = xformat("%s/%s", folder, names[i]->d_name), text[PATH_MAX] = "";

		if (skip_prefix(names[i]->d_name, prefix) &&
		    readlink(path, text, sizeof(text) - 1) > 0) {
			if (notes++ < NOTES_SHOWN) {
				buffer_add(&lines, "\n  ", 3);
				buffer_add_name(&lines, text);
			}
			unlink(path);
		}
		free(path);
		free(names[i]);
	}
	free(names);
	if (notes)
		diag_warn("%s%.*s%s\n  %s", cause, (int)lines.n, (const char *)lines.at,
			  notes > NOTES_SHOWN
				  ? intern_format("\n  and %d more", notes - NOTES_SHOWN)
				  : "",
			  way_out);
	vec_free(&lines);
	return notes;
}

void openmp_finish(const struct marks *marks, struct output *output, bool quiet)
{
	u32 started = marks->control ? marks->control->openmp_started : 0;
	bool kept = warn_of_notes(
		output->scratch, NOTE_KEPT_LIBGOMP,
		"OpenMP is not recorded in processes that need what only GCC's libgomp can do",
		"They ran on libgomp, as in a plain run. To record their OpenMP, build them with clang.");

	warn_of_notes(
		output->scratch, NOTE_TOO_LATE,
		"code that needs GCC's libgomp was loaded when LLVM's libomp was already running",
		"It may not have run as it should. Name its library in LD_PRELOAD, or build it with clang.");
	if (!started && kept)
		return;
	if (!started) {
		diag_warn(
			"no OpenMP runtime started the tool, so nothing of OpenMP is recorded\n"
			"  The program must run OpenMP code, and link its runtime dynamically. It must keep\n"
			"  LD_LIBRARY_PATH and OMP_TOOL_LIBRARIES, and have no RPATH that leads to libgomp.");
		return;
	}
	if ((started & OPENMP_REPLACED_LIBGOMP) && !quiet)
		diag_note("the program ran on LLVM's libomp, since GCC's libgomp reports nothing\n"
			  "  It schedules tasks and waits in its own way, so times may differ.");
}
