#include "lib/shelf.h"

#include <errno.h>
#include <unistd.h>

#include "lib/context.h"
#include "lib/spool.h"
#include "lib/sys.h"

#define NEW_BUDGET (24 * MIB) /* past it, a new block goes to the spool */
#define READ_BUDGET                                                                   \
	(32 * MIB) /* past it, a block that was read back leaves with its last reader \
		    */

static struct shelf *the_shelf(void)
{
	return &context_current()->mappings.shelf;
}

static u64 offset_of(u32 slot)
{
	return (slot - 1) * SHELF_BLOCK_MOST;
}

/* Returns 0, with errno set, if there is no spool. */
static u32 take_slot(struct shelf *shelf)
{
	if (shelf->free_slots.n)
		return shelf->free_slots.at[--shelf->free_slots.n];
	if (!shelf->slots && (shelf->spool = spool_try_open()) < 0)
		return 0;
	return ++shelf->slots;
}

static void leave_memory(struct shelf *shelf, struct shelved *block)
{
	shelf->resident -= block->bytes ? block->size : 0;
	free(block->bytes);
	block->bytes = NULL;
}

void shelf_put(struct shelved *block, u8 *bytes, u32 size, const char *name)
{
	struct shelf *shelf = the_shelf();

	*block = (struct shelved){ bytes, size };
	shelf->blocks++;
	shelf->resident += size;
	if (shelf->resident <= NEW_BUDGET || shelf->spool_failed)
		return;

	u32 slot = take_slot(shelf);

	if (slot && pwrite_all(shelf->spool, bytes, size, offset_of(slot)) == 0) {
		block->slot = slot;
		leave_memory(shelf, block);
		return;
	}
	shelf->spool_failed = true;
	diag_warn("%s: cannot keep a part of it in %s: %s. Keeping that in memory\n"
		  "  To spare the memory, set TMPDIR to a folder with room.",
		  name, spool_folder(), strerror(errno));
}

const u8 *shelf_hold(struct shelved *block, const char *name)
{
	struct shelf *shelf = the_shelf();

	if (!block->bytes) {
		block->bytes = xrealloc(NULL, block->size, 1);
		shelf->resident += block->size;

		ssize_t n = pread(shelf->spool, block->bytes, block->size, offset_of(block->slot));

		if (n != block->size) {
			diag_warn("%s: cannot read a part of it back from %s: %s\n"
				  "  Set TMPDIR to another folder, and convert it again.",
				  name, spool_folder(), strerror(n < 0 ? errno : EIO));
			leave_memory(shelf, block);
			return NULL;
		}
	}
	block->readers++;
	return block->bytes;
}

void shelf_release(struct shelved *block)
{
	struct shelf *shelf = the_shelf();

	if (!--block->readers && block->slot && shelf->resident > READ_BUDGET)
		leave_memory(shelf, block);
}

void shelf_drop(struct shelved *block)
{
	struct shelf *shelf = the_shelf();

	if (!block->size)
		return;
	leave_memory(shelf, block);
	if (block->slot)
		vec_push(&shelf->free_slots, block->slot);
	*block = (struct shelved){ 0 };
	if (--shelf->blocks)
		return;
	if (shelf->slots)
		close(shelf->spool);
	vec_free(&shelf->free_slots);
	*shelf = (struct shelf){ .spool_failed = shelf->spool_failed };
}
