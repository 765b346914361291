#include "report/output/replay.h"

#include <errno.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/spool.h"
#include "lib/sys.h"

int replay_open(struct replay *replay, const char *name)
{
	*replay = (struct replay){ .name = name, .fd = spool_open(name) };
	return replay->fd < 0 ? -1 : 0;
}

static int failed(const struct replay *replay)
{
	return fail("cannot use the temporary file for %s: %s\n  Set TMPDIR to another folder.",
		    replay->name, strerror(errno));
}

static int fetch(const struct replay *replay, struct record *to, u64 index, size_t count)
{
	ssize_t size = (ssize_t)(count * sizeof(*to));

	errno = EIO;
	return pread(replay->fd, to, size, (off_t)(index * sizeof(*to))) == size ? 0
										 : failed(replay);
}

static int complete(const struct replay *replay, struct record rest)
{
	u64 index = rest.time - 1;
	struct record open;

	if (fetch(replay, &open, index, 1))
		return -1;
	rest.time = open.time;
	rest.row = open.row;
	rest.phase = RECORD_WHOLE;
	return pwrite_all(replay->fd, &rest, sizeof(rest), index * sizeof(rest)) ? failed(replay)
										 : 0;
}

int replay_keep(struct replay *replay, const struct record *records, size_t count)
{
	if (spool_write(replay->fd, records, count * sizeof(*records), replay->name))
		return -1;
	replay->count += count;
	for (size_t i = 0; i < count; i++)
		if (records[i].phase == RECORD_CLOSE && complete(replay, records[i]))
			return -1;
	return 0;
}

int replay_run(const struct replay *replay,
	       int (*visit)(void *context, const struct record *record), void *context)
{
	struct record *batch = xcalloc(BATCH, sizeof(*batch));
	int err = 0;

	for (u64 done = 0; done < replay->count && !err; done += BATCH) {
		size_t count = MIN(BATCH, replay->count - done);

		diag_progress("writing", done, replay->count);
		err = fetch(replay, batch, done, count);
		for (size_t i = 0; i < count && !err; i++)
			if (batch[i].phase == RECORD_WHOLE)
				err = visit(context, &batch[i]);
	}
	diag_progress_end();
	free(batch);
	return err;
}

void replay_close(struct replay *replay)
{
	if (replay->fd >= 0)
		close(replay->fd);
}
