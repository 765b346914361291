/*
 * A cluster is converted in parts, one for each node. A part is a pass with a context of its own,
 * on any thread of any process of the team. The root takes all parts through the same stages: it
 * sends each an order, lets them run side by side, and reads their reports in the order of its
 * members. Nothing else passes between them, so the result cannot depend on where a part ran.
 */
#pragma once

#include "lib/context.h"
#include "report/cluster/kept.h"
#include "report/cluster/labels.h"
#include "report/cluster/outline.h"
#include "report/cluster/relays.h"
#include "report/cluster/team.h"

/* One node's share. The root has one for each node, and the node's part has its twin. */
struct member {
	u32 id, owner; /* its first place among the members, and the rank that has its part */
	struct crew *crew;
	struct pass *pass; /* the root's, or the part's */
	struct node *node; /* in that pass's model */
	strings inputs; /* the root does not own the strings */
	source_list sources; /* on the root: outlines of the part's */
	extra_list extras;
	row_list rows;
	VEC(struct journal) journals; /* a part sends those that it has added after each report */
	size_t journals_sent;
	struct renumbering numbers;
	struct node_identity identity;
	bool is_identified;
	bool is_absent; /* its input, where its part runs */
	u64 size; /* of its inputs */
	u64 end; /* of the trace */
};

struct part {
	struct member member;
	struct context context;
	char *messages;
	size_t messages_size;
	struct pass pass;
	struct kept_relay relay;
	struct kept_stream stream;
	u32 number; /* of its node, once the pass is closed */
	buffer mail; /* its order, and then its report */
};

struct stage {
	const char *doing; /* for the progress bar */
	void (*order)(struct wire *w, struct member *member);
	int (*run)(struct part *part); /* returns -1 after reporting an error */
	void (*report)(struct wire *w, struct member *member);
	bool uses_store; /* and so may all later stages */
};

/* What the root tells the others to do next. */
enum command {
	COMMAND_QUIT,
	COMMAND_OPEN,
	COMMAND_STAGE,
	COMMAND_LAYOUT,
	COMMAND_MERGE,
	COMMAND_CLOSE,
};

/* One process's parts, and what they share. */
struct crew {
	const struct team *team;
	unsigned jobs;
	unsigned first_worker; /* the lowest rank that gets nodes and slices */
	struct store store;
	struct checked_formats checked;
	VEC(struct part *) parts;
	VEC(struct member *) members; /* of all parts; only on the root */

	struct timeline *whole; /* has all rows. On the root it is the conversion's */
	u8 *types; /* as in struct output, for all that read the stream; or NULL */
	time_list samples; /* on the root: those of all kept streams */
};

/* On the root: begins a command in @out, and sends it to all others. */
struct wire command_begin(buffer *out, enum command command);
void command_send(const struct team *team, buffer *out);

/*
 * All processes call these three, the others with the rest of the root's command. Before the first,
 * the root has its members. The second returns -1 on the root after reporting an error.
 */
void crew_open(struct crew *crew, struct wire *command);
int crew_run(struct crew *crew, const struct stage *stage);
void crew_close(struct crew *crew);
