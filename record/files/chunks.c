#include "record/files/chunks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/formats/marks.h"
#include "lib/formats/side.h"
#include "lib/intern.h"
#include "lib/sys.h"

_Static_assert(MARKS_SIDE_TYPE == SIDE_MARKS, "a chunk is a record of side data");

static int copy_chunk(int fd, struct bytes payload, u64 *dropped)
{
	struct marks_chunk chunk;
	struct bytes words = marks_chunk_of(payload, &chunk);

	*dropped += chunk.dropped;
	chunk.room = chunk.used = words.size / sizeof(u64);
	chunk.size = sizeof(chunk) - offsetof(struct marks_chunk, pid) + words.size;
	if (write_all(fd, &chunk, sizeof(chunk)))
		return -1;
	return write_all(fd, words.at, words.size);
}

/*
 * A thread that never got a chunk counted its dropped marks only on the control page. Writes an
 * empty chunk with the drops beyond the @written ones.
 */
static int write_other_drops(const char *folder, int fd, u64 written)
{
	int from = open(intern_format("%s/" MARKS_CONTROL, folder), O_RDONLY | O_CLOEXEC);
	struct marks_control control;
	bool any = read(from, &control, sizeof(control)) == sizeof(control) &&
		   control.dropped > written;

	close(from);
	if (!any)
		return 0;

	const struct marks_chunk chunk = { SIDE_MARKS,
					   sizeof(chunk) - offsetof(struct marks_chunk, pid),
					   .dropped = control.dropped - written };

	return write_all(fd, &chunk, sizeof(chunk));
}

/* Returns false at the end of the file, or at a record that is cut short. */
static bool read_record(FILE *from, u64 *left, u32 *type, buffer *payload)
{
	u32 header[2];

	if (*left < sizeof(header) || fread(header, sizeof(header), 1, from) != 1)
		return false;
	*left -= sizeof(header);

	u64 size = ALIGN8((u64)header[1]);

	if (size > *left)
		return false;
	*left -= size;
	*type = header[0];
	payload->n = 0;
	vec_reserve(payload, size);
	payload->n = header[1];
	return !size || fread(payload->at, size, 1, from) == 1;
}

/* The file is read, not mapped: it has holes, and on a full tmpfs touching a hole is SIGBUS. */
int chunks_copy(const char *folder, int fd)
{
	FILE *from = fopen(intern_format("%s/" MARKS_FILE, folder), "re");
	buffer payload = { 0 };
	struct stat st;
	u64 dropped = 0;

	if (!from)
		return errno == ENOENT ? 0 : -1;

	int err = fstat(fileno(from), &st);
	u64 left = err ? 0 : st.st_size;

	for (u32 type; !err && read_record(from, &left, &type, &payload);)
		if (type == SIDE_MARKS)
			err = copy_chunk(fd, bytes_at(payload.at, payload.n), &dropped);
	if (ferror(from))
		err = -1;
	fclose(from);
	vec_free(&payload);
	if (err)
		return err;
	return write_other_drops(folder, fd, dropped);
}
