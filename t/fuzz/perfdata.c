/* A perf.data, from its header to the trace and the text. */
#include "lib/formats/perfdata.h"

#include "t/fuzz/convert.h"

#define PIPE_START "PERFILE2\x10"
#define PIPE_HEADER 16

enum mutation {
	ANY_BYTES,
	BORROW_FIELD,
	CHANGE_BODY,
	REPEAT,
	DROP,
	MUTATIONS
};

/* One of the records of a pipe, or nothing. A file's cannot move without its header knowing. */
static struct bytes pick_record(struct bytes rest, unsigned *seed)
{
	struct bytes picked = { 0 };

	if (!bytes_begin_with(take(&rest, PIPE_HEADER), PIPE_START))
		return picked;
	for (int seen = 1; rest.size >= RECORD_HEADER && record_size(rest.at) >= RECORD_HEADER;
	     seen++) {
		const u8 *start = rest.at;
		struct bytes record = take(&rest, record_size(start));

		if (record.overrun)
			break;
		record.size += take(&rest, record_extra_size(start)).size;
		if (rand_r(seed) % seen == 0)
			picked = record;
	}
	return picked;
}

/* Ids, times and CPUs that occur elsewhere reach the model, where random ones are strangers. */
static void borrow_field(u8 *to, struct bytes from, size_t size, unsigned *seed)
{
	size_t at = rand_r(seed) % (MIN(size, from.size) / sizeof(u32)) * sizeof(u32);

	memmove(to + at, from.at + at, sizeof(u32));
}

size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned seed)
{
	struct bytes one = pick_record(bytes_at(data, size), &seed);
	struct bytes other = pick_record(bytes_at(data, size), &seed);
	enum mutation mutation = rand_r(&seed) % MUTATIONS;

	if (mutation == ANY_BYTES || one.size <= RECORD_HEADER || !other.size ||
	    size + other.size > max_size)
		return LLVMFuzzerMutate(data, size, max_size);

	u8 *at = (u8 *)one.at, *end = data + size;

	switch (mutation) {
	case BORROW_FIELD:
		borrow_field(at, other, one.size, &seed);
		return size;
	case CHANGE_BODY:
		LLVMFuzzerMutate(at + RECORD_HEADER, one.size - RECORD_HEADER,
				 one.size - RECORD_HEADER);
		return size;
	case REPEAT:
		memmove(at + other.size, at, end - at);
		memmove(at, other.at + (other.at < at ? 0 : other.size), other.size);
		return size + other.size;
	default:
		memmove(at, at + one.size, end - at - one.size);
		return size - one.size;
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	convert(bytes_at(data, size));
	return 0;
}
