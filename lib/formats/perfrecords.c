#include "lib/formats/perfrecords.h"

#include "lib/intern.h"

#define WORD sizeof(u64)
#define BRANCH_SIZE (3 * WORD)
#define BRANCH_COUNTERS BIT(19) /* in branch_sample_type, since Linux 6.8 */

struct code_map code_map_take(const u8 *record, struct bytes *body)
{
	struct code_map map = { .where.address = take64(body) };

	map.where.size = take64(body);
	map.where.offset = take64(body);
	if (record_type(record) == PERF_RECORD_MMAP2) {
		struct bytes file = take(body, sizeof(u32) + sizeof(map.build_id.bytes));
		u8 id_size = take32(&file);

		/*
		 * Another perf session can make the kernel set the flag on a record that has a
		 * device and an inode here.
		 */
		if (record_misc(record) & PERF_RECORD_MISC_MMAP_BUILD_ID && id_size <= file.size) {
			map.build_id.size = id_size;
			bytes_copy(map.build_id.bytes, map.build_id.size, file);
		}
		take64(body); /* protection and flags */
	}
	map.path = body->size ? intern_n(body->at, body->size) : intern("");
	return map;
}

static struct bytes take_counters(struct bytes *rest, u64 format)
{
	u64 times = !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
		    !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	u64 each = 1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);

	if (!(format & PERF_FORMAT_GROUP)) {
		take_array(rest, times + each, WORD);
		return (struct bytes){ 0 };
	}

	u64 count = take64(rest);

	take_array(rest, times, WORD);

	struct bytes values = take_array(rest, count, each * WORD);

	return format & PERF_FORMAT_ID ? values : (struct bytes){ 0 };
}

static void skip_branches(struct bytes *rest, u64 type)
{
	u64 count = take64(rest);

	take(rest, type & PERF_SAMPLE_BRANCH_HW_INDEX ? WORD : 0);
	take_array(rest, count, BRANCH_SIZE + (type & BRANCH_COUNTERS ? WORD : 0));
}

/* Returns the registers' ABI, which is 0 if there are none, as for a kernel thread. */
static u64 take_registers(struct bytes *rest, u64 mask, struct bytes *registers)
{
	u64 abi = take64(rest);

	*registers = take_array(rest, abi ? __builtin_popcountll(mask) : 0, WORD);
	return abi;
}

/* The room for the copy is always the same, and a word after it says how much is used. */
static void take_copy(struct bytes *rest, struct sample_stack *stack)
{
	struct bytes room = take(rest, take64(rest));
	u64 used = room.size ? take64(rest) : 0;

	stack->has_copy = true;
	stack->copy = bytes_at(room.at, MIN(used, room.size));
	stack->fills_copy = used >= room.size;
}

static struct bytes take_aux(struct bytes *rest, const struct perf_event_attr *attr)
{
	const u64 before = PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION;
	const u64 after = PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE |
			  PERF_SAMPLE_CODE_PAGE_SIZE;
	u64 type = attr->sample_type;
	struct bytes registers;

	take_array(rest, !!(type & PERF_SAMPLE_WEIGHT_TYPE) + __builtin_popcountll(type & before),
		   WORD);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_registers(rest, attr->sample_regs_intr, &registers);
	take_array(rest, __builtin_popcountll(type & after), WORD);
	return take(rest, take64(rest));
}

bool sample_tail_read(struct sample_tail *tail, const struct perf_event_attr *attr,
		      struct bytes rest)
{
	struct sample_stack *stack = &tail->stack;
	u64 type = attr->sample_type;

	*tail = (struct sample_tail){ .stack.register_mask = attr->sample_regs_user };
	if (type & PERF_SAMPLE_READ)
		tail->counters = take_counters(&rest, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		stack->chain = take_array(&rest, take64(&rest), WORD);
	if (type & PERF_SAMPLE_RAW)
		tail->raw = take(&rest, take32(&rest));
	if (!(type & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_AUX)))
		return !rest.overrun;
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&rest, attr->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		stack->is_64_bit = take_registers(&rest, stack->register_mask, &stack->registers) ==
				   PERF_SAMPLE_REGS_ABI_64;
	if (type & PERF_SAMPLE_STACK_USER)
		take_copy(&rest, stack);
	if (type & PERF_SAMPLE_AUX)
		tail->aux = take_aux(&rest, attr);
	return !rest.overrun;
}
