#include "report/cluster/journal.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "lib/diag.h"
#include "lib/spool.h"
#include "lib/sys.h"

#define WRITE_SIZE (128 * KIB)
#define READ_SIZE (24 * KIB) /* every node has such a block at once */

int store_failed(int error)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, HOST_NAME_MAX);
	return fail(
		"cannot keep the nodes' records in %s on %s: %s\n"
		"  Set TMPDIR to a folder that you may write to, with room for over twice the job's whole .prv.",
		spool_folder(), host, strerror(error));
}

static void write_at(struct store *store, const void *data, size_t size, u64 place)
{
	if (!store->error && pwrite_all(store->fd, data, size, place))
		store->error = errno;
}

static void store_latest(struct journal *journal)
{
	struct extent extent = { journal->stored, journal->latest.n / journal->entry_size,
				 atomic_fetch_add(&journal->store->size, journal->latest.n) };

	write_at(journal->store, journal->latest.at, journal->latest.n, extent.place);
	vec_push(&journal->extents, extent);
	journal->stored += extent.count;
	journal->latest.n = 0;
}

void journal_add(struct journal *journal, const void *entries, size_t count)
{
	buffer_add(&journal->latest, entries, count * journal->entry_size);
	if (journal->latest.n >= WRITE_SIZE)
		store_latest(journal);
}

void journal_put(struct journal *journal, u64 index, const void *entry)
{
	size_t size = journal->entry_size;

	if (index >= journal->stored) {
		memcpy(journal->latest.at + (index - journal->stored) * size, entry, size);
		return;
	}

	const struct extent *in =
		&journal->extents.at[vec_count_upto(&journal->extents, first, index) - 1];

	write_at(journal->store, entry, size, in->place + (index - in->first) * size);
}

void journal_flush(struct journal *journal)
{
	if (journal->latest.n)
		store_latest(journal);
	vec_free(&journal->latest);
}

void journal_free(struct journal *journal)
{
	vec_free(&journal->extents);
	vec_free(&journal->latest);
}

bool journal_load(struct journal_reader *r)
{
	const struct journal *journal = r->journal;

	r->taken = r->block.n = 0;
	if (r->next == journal->stored || journal->store->error)
		return false;

	const struct extent *in = &journal->extents.at[r->extent];
	u64 skipped = r->next - in->first,
	    count = MIN(in->count - skipped,
			r->is_alone ? U64_MAX : READ_SIZE / journal->entry_size);
	size_t size = count * journal->entry_size;

	vec_reserve(&r->block, size);
	errno = EIO;
	if (pread(journal->store->fd, r->block.at, size,
		  (off_t)(in->place + skipped * journal->entry_size)) != (ssize_t)size) {
		journal->store->error = errno;
		return false;
	}
	r->block.n = size;
	r->next += count;
	r->extent += skipped + count == in->count;
	return true;
}
