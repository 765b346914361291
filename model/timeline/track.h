/* A track is one Paraver event type: what it is called, where it is drawn, and its labels. */
#pragma once

#include "lib/map.h"
#include "lib/mem.h"
#include "model/timeline/types.h"

enum lane_kind {
	LANE_CPU,
	LANE_THREAD,
	LANE_KINDS
};

/* Who says that a thread is on a CPU. */
enum hosting {
	BY_KERNEL,
	BY_RUNTIME,
	HOSTINGS
};
#define FOLLOWS(hosting) (FOLLOWS_THREAD << (hosting))

enum track_flags {
	ON_CPUS = 1 << LANE_CPU,
	ON_THREADS = 1 << LANE_THREAD,
	FOLLOWS_THREAD = 1 << 2, /* a CPU shows the value of the thread that it runs */
	FOLLOWS_WORKER =
		1 << 3, /* a CPU shows the value of the worker that a runtime has put there */
	TRACK_POINTS = 1 << 4,
	TRACK_BACKWARD = 1 << 5, /* a point is about the time since the point before it */
	TRACK_QUANTITY = 1 << 6, /* values are amounts, not names */
	TRACK_REPEATS =
		1 << 7, /* drawn again now and then, since Paraver's cutter drops earlier values */
	TRACK_MAIN = 1 << 8, /* gets a table, and may get a place in the overview */
	TRACK_BRIEF = 1 << 9, /* its values are too short to fill a pixel, and must show anyway */
	TRACK_AUXILIARY = 1 << 10, /* only serves a histogram in Paraver, and is no timeline */
	TRACK_SPARSE = 1 << 11, /* a follower that is one of very many, so each lane lists those
				   that it uses */
};

struct label {
	u64 value;
	const char *text;
	unsigned kind; /* see track_set_kind() */
};

#define THE_PROGRAM "The program" /* as a label, it is replaced by the program's name */
#define LABELS(...) .fixed = ((const char *const[]){ __VA_ARGS__, NULL })
/* 0xRRGGBB by value. The outputs deal colours to the values that have none. */
#define COLORS(...) \
	.colors = (const u32[]){ __VA_ARGS__ }, .n_colors = COUNT(((const u32[]){ __VA_ARGS__ }))

/* The constant description of a track. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order in which views fill it in
struct track_spec {
	u32 type; /* from types.h */
	const char *name; /* of its .cfg files */
	const char *title;
	unsigned flags;
	const char *const
		*fixed; /* the labels of the first values; "" for a value that is not used */
	enum arrow_tag arrows; /* the arrows that its windows show, or 0 */
	u32 decimals; /* of a quantity, whose values are scaled to whole numbers */
	const u32 *colors;
	size_t n_colors;
	u32 unknown; /* the value that it has on a CPU where it was not recorded, or 0 */
};

/* A track in one timeline. */
struct track {
	struct timeline *timeline;
	u32 slot[LANE_KINDS]; /* of its channel, in each kind of lane */
	unsigned drawn; /* a bit for each application in which it has records */
	struct track_spec spec;
	u64 covered[LANE_KINDS]; /* how many points have another after them at the same time */
	u64 least, most; /* of the values other than 0 that were drawn, or 0 */
	VEC(struct label) labels;
	VEC(u32) colors;
	double total; /* for a rate, the exact amount that it stands for */
	struct map by_text, by_key;
};

struct track *track_new(struct track_spec spec);
void track_free(struct track *track);

/*
 * The value whose label is @text, an interned string. The first call for a text gives it the next
 * free value. That is never 0, which is drawn as nothing and by default is labelled "None".
 */
u64 track_value(struct track *track, const char *text);
/* Labels a value of a track whose values are not indices. */
void track_label(struct track *track, u64 value, const char *text);

/* The label of a value, or NULL. It is slow unless the values are indices. */
const struct label *track_find_label(const struct track *track, u64 value);

/* Tells analyses what sort of thing a value from track_value() is. types.h names a type's kinds. */
static inline void track_set_kind(struct track *track, u64 value, unsigned kind)
{
	track->labels.at[value].kind = kind;
}

/* The amount that a value of a quantity stands for. */
double track_amount(const struct track *track, double value);

void track_color(struct track *track, u64 value, u32 rgb);

/* A view's own memory of which value goes with some number; 0 if none does yet. */
static inline u64 track_recall(const struct track *track, u64 key)
{
	return map_get(&track->by_key, key);
}

static inline u64 track_memorize(struct track *track, u64 key, u64 value)
{
	map_put(&track->by_key, key, value);
	return value;
}

/* The value for @key. Only the first use of a key evaluates @text. */
#define track_keyed(track, key, text) \
	(track_recall(track, key) ?: track_memorize(track, key, track_value(track, text)))

/* Makes a name for a track's files out of any text. */
const char *track_file_name(const char *prefix, const char *text);
