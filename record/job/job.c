#include "record/job/job.h"

#include <stdio.h>
#include <unistd.h>

#include "lib/intern.h"
#include "lib/sys.h"

/*
 * The innermost launcher comes first: mpirun often runs inside Slurm, and ranks inherit from both.
 */
static const char *const rank_variables[] = {
	"OMPI_COMM_WORLD_RANK", "PMI_RANK",	  "PMI_ID",	"PMIX_RANK",
	"MV2_COMM_WORLD_RANK",	"FLUX_TASK_RANK", "PALS_RANKID"
};
/* Only an mpirun sets these. PMI's variables are no proof, since srun may set them for a shell. */
static const char *const mpirun_size_variables[] = { "OMPI_COMM_WORLD_LOCAL_SIZE",
						     "MPI_LOCALNRANKS",
						     "MV2_COMM_WORLD_LOCAL_SIZE" };

static s32 number_in(const char *text)
{
	u64 number;

	return text && parse_number(text, INT32_MAX, &number) ? (s32)number : -1;
}

static s32 first_number(const char *const *variables, size_t count)
{
	s32 number = -1;

	for (size_t i = 0; number < 0 && i < count; i++)
		number = number_in(getenv(variables[i]));
	return number;
}

/* The strings in a process's environ or cmdline file. Empty if the file cannot be read. */
static strings words_of(pid_t pid, const char *file)
{
	char *path = xformat("/proc/%d/%s", pid, file), *word = NULL;
	FILE *from = fopen(path, "re");
	strings words = { 0 };
	size_t room = 0;

	while (from && getdelim(&word, &room, '\0', from) > 0)
		strings_add(&words, "%s", word);
	if (from)
		fclose(from);
	free(word);
	free(path);
	return words;
}

static s32 number_named(const strings *environment, const char *name)
{
	vec_each(variable, environment) {
		const char *rest = skip_prefix(*variable, name);

		if (rest && *rest == '=')
			return number_in(rest + 1);
	}
	return -1;
}

/* The number of ranks on this node, or -1 if no mpirun started pt-record. */
static s32 mpirun_size(void)
{
	return first_number(mpirun_size_variables, COUNT(mpirun_size_variables));
}

static bool is_under_mpirun(const strings *environment)
{
	for (size_t i = 0; i < COUNT(mpirun_size_variables); i++)
		if (number_named(environment, mpirun_size_variables[i]) >= 0)
			return true;
	return false;
}

/* The rank in an environment. Variables that pt-record has too count only if @inherited is set. */
static s32 rank_in(const strings *environment, bool inherited)
{
	s32 rank = NO_RANK;

	for (size_t i = 0; rank < 0 && i < COUNT(rank_variables); i++)
		if (inherited || !getenv(rank_variables[i]))
			rank = number_named(environment, rank_variables[i]);
	return rank;
}

s32 job_rank_of(pid_t pid)
{
	strings environment = words_of(pid, "environ");
	/* An mpirun below pt-record sets the rank anew. */
	s32 rank = rank_in(&environment, mpirun_size() < 0 && is_under_mpirun(&environment));

	strings_free(&environment);
	return rank;
}

/*
 * Whether pt-record was typed in an `srun --pty` shell. Ranks launched from that shell inherit the
 * variable, but not the terminal.
 */
static bool is_in_srun_shell(void)
{
	return getenv("SLURM_PTY_PORT") && isatty(STDIN_FILENO);
}

/*
 * A batch script has SLURM_PROCID too, but no step. salloc's shell has a step number above
 * INT32_MAX. Neither is a rank.
 */
static s32 slurm_rank(void)
{
	return number_in(getenv("SLURM_STEP_ID")) < 0 ? NO_RANK : number_in(getenv("SLURM_PROCID"));
}

/* The list is like "4(x2),3": two nodes with four tasks, then one with three. */
static u32 slurm_local_size(void)
{
	char *at = getenv("SLURM_STEP_TASKS_PER_NODE");
	s64 node = number_in(getenv("SLURM_NODEID"));

	for (; at && node >= 0; at = strchr(at, ','), at += !!at) {
		u32 tasks = strtoul(at, &at, 10);

		node -= skip_prefix(at, "(x") ? strtol(at + strlen("(x"), NULL, 10) : 1;
		if (node < 0)
			return tasks;
	}
	return 0;
}

static pid_t parent_of(pid_t pid)
{
	char *status = read_text("/proc/%d/status", pid);
	const char *line = status ? strstr(status, "\nPPid:") : NULL;
	pid_t parent = line ? (pid_t)strtol(line + strlen("\nPPid:"), NULL, 10) : 0;

	free(status);
	return parent;
}

/* Under an mpirun, a rank variable proves nothing: mpirun has one too if srun started its shell. */
static bool is_below_launcher(pid_t pid)
{
	strings environment = words_of(pid, "environ");
	bool below = mpirun_size() >= 0 ? is_under_mpirun(&environment)
					: rank_in(&environment, true) >= 0;

	strings_free(&environment);
	return below;
}

/* The launcher need not be the parent, since scripts may stand between it and pt-record. */
static pid_t find_launcher(void)
{
	pid_t pid = getppid();

	while (is_below_launcher(pid) && parent_of(pid))
		pid = parent_of(pid);
	return pid;
}

/* Hydra sets no variable that names the job, but its proxy on each node is told mpirun's port. */
static const char *key_from_launcher(void)
{
	pid_t launcher = find_launcher();
	strings words = words_of(launcher, "cmdline");
	const char *key = intern_format("launcher %d", launcher);

	for (size_t i = 1; i < words.n; i++)
		if (streq(words.at[i - 1], "--control-port"))
			key = intern_format("hydra %s", words.at[i]);
	strings_free(&words);
	return key;
}

static const char *find_key(bool by_slurm)
{
	const char *pmix = getenv("PMIX_NAMESPACE") ?: getenv("OMPI_MCA_ess_base_jobid");

	if (by_slurm)
		return intern_format("slurm %s.%s", getenv("SLURM_JOB_ID") ?: "",
				     getenv("SLURM_STEP_ID"));
	/* Under Hydra, the PMIx namespace may belong to an enclosing srun. */
	if (pmix && !getenv("MPI_LOCALNRANKS"))
		return intern_format("pmix %s", pmix);
	/* Under an mpirun, Flux's and PALS's variables may belong to an enclosing job. */
	if (mpirun_size() < 0 && getenv("FLUX_JOB_ID"))
		return intern_format("flux %s", getenv("FLUX_JOB_ID"));
	if (mpirun_size() < 0 && getenv("PALS_APID"))
		return intern_format("pals %s", getenv("PALS_APID"));
	return key_from_launcher();
}

struct job job_own(void)
{
	s32 rank = first_number(rank_variables, COUNT(rank_variables));
	s32 local_size = mpirun_size();

	if (local_size < 0) {
		if (is_in_srun_shell())
			return (struct job){ NO_RANK };
		if (slurm_rank() >= 0 && (rank < 0 || rank == slurm_rank()))
			return (struct job){ slurm_rank(), slurm_local_size(), find_key(true) };
		local_size = number_in(getenv("PMI_LOCAL_SIZE"));
	}
	if (rank < 0)
		return (struct job){ NO_RANK };
	return (struct job){ rank, MAX(local_size, 0), find_key(false) };
}
