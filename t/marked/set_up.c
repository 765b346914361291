/*
 * Makes empty regions in the way that the first argument names. libptmark calls mmap() whenever it
 * sets something up. This program's mmap() makes that long and full of faults, and at the end each
 * such moment is reported as a job.
 */
#include <pthread.h>
#include <ptmark.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/mark/private.h"

#define ROUNDS 3000
#define THREADS 10
#define FAULTS 500
#define MOMENTS_MAX 1000
#define MARGIN_US 1000

static uint64_t moments[MOMENTS_MAX];
static unsigned n_moments;
static volatile char *page;

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	if (page && n_moments < MOMENTS_MAX) {
		for (int i = 0; i < FAULTS; i++) {
			madvise((void *)page, 1, MADV_DONTNEED);
			*page = 1;
		}
		usleep(MARGIN_US);
		moments[n_moments++] = ptmark_now();
		usleep(MARGIN_US);
	}
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	return (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}

static void *plain(void *unused)
{
	PTMARK_SCOPE("plain");
	return unused;
}

static void threads(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, plain, NULL);
	pthread_join(thread, NULL);
}

static void nested(void)
{
	PTMARK_SCOPE("outer");
	for (int i = 0; i < 5; i++) {
		plain(NULL);
		ptmark_address(moments);
	}
}

static void channel(void)
{
	ptmark_id id = ptmark_channel(NULL, "channel");

	ptmark_channel_begin(id, "on a channel");
	ptmark_channel_end(id);
}

static void openmp(void)
{
	ptmark_private_define(DEFINE_OPENMP, "made up", 0, 0);
	ptmark_private_mark(MARK_OPENMP, OPENMP_WAIT_BEGIN, OPENMP_TASKWAIT, 0);
	ptmark_private_mark(MARK_OPENMP, OPENMP_WAIT_END, OPENMP_TASKWAIT, 0);
}

int main(int argc, char **argv)
{
	const char *way = argc > 1 ? argv[1] : "";

	page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (int i = 0; i < (strcmp(way, "threads") == 0 ? THREADS : ROUNDS); i++) {
		if (strcmp(way, "threads") == 0)
			threads();
		else if (strcmp(way, "nested") == 0)
			nested();
		else if (strcmp(way, "channel") == 0)
			channel();
		else if (strcmp(way, "openmp") == 0)
			openmp();
		else
			plain(NULL);
	}
	page = NULL;
	for (unsigned i = 0; i < n_moments; i++)
		ptmark_job(ptmark_track("library"), i, "set-up", moments[i], moments[i] + 1);
	return 0;
}
