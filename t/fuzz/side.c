/* pt-record's side data. An input is a whole perf.data, of which only that is ever changed. */
#include "lib/formats/side.h"

#include "t/fuzz/convert.h"

#define GROWTH 256 /* bytes that one mutation may add */
#define RARELY 8 /* once in so many times, the record is kept as well, or frames are ignored */

static buffer mutated(struct bytes bytes)
{
	buffer out = { xcalloc(bytes.size + GROWTH, 1), 0, bytes.size + GROWTH };

	bytes_copy(out.at, bytes.size, bytes);
	out.n = LLVMFuzzerMutate(out.at, bytes.size, out.room);
	return out;
}

static size_t count_records(struct bytes records)
{
	struct bytes payload;
	size_t count = 0;

	for (u32 type; side_next(&records, &type, &payload);)
		count++;
	return count;
}

/* Changes one record's payload and leaves its frame sound, so that those after it still count. */
static void add_records(buffer *out, struct bytes records, unsigned *seed)
{
	size_t target = rand_r(seed) % (count_records(records) ?: 1);
	struct bytes payload;
	buffer changed = { 0 };

	for (u32 type; side_next(&records, &type, &payload);) {
		if (target-- == 0) {
			changed = mutated(payload);
			side_add(out, type, changed.at, changed.n);
			if (rand_r(seed) % RARELY)
				continue;
		}
		side_add(out, type, payload.at, payload.size);
	}
	vec_free(&changed);
}

size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned seed)
{
	struct bytes records;
	buffer side = { 0 };

	if (side_in_recording(bytes_at(data, size), &records) != SIDE_FOUND)
		return size;
	if (rand_r(&seed) % RARELY)
		add_records(&side, records, &seed);
	else
		side = mutated(records);

	struct side_mark mark = side_mark(side.n);
	size_t before = records.at - data;

	buffer_add(&side, &mark, sizeof(mark));
	if (before + side.n <= max_size)
		size = (u8 *)mempcpy(data + before, side.at, side.n) - data;
	vec_free(&side);
	return size;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	convert(bytes_at(data, size));
	return 0;
}
