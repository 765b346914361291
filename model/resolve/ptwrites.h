/*
 * Puts together the marks that come as PTWRITEs, a word at a time. libptmark writes the first word
 * of a mark with one instruction and the further words with another, so the address of the
 * instruction tells what a word is.
 */
#pragma once

#include "model/model.h"

/* Where a process has libptmark's two PTWRITE instructions. */
struct ptwrite_sites {
	s32 pid;
	u64 head, more;
};

struct ptwrites {
	VEC(struct ptwrite_sites) sites; /* the first pass adds them */
	struct map addresses; /* the same, by process and address */
	struct map partials; /* by thread */
};

enum ptwrite_result {
	PTWRITE_WHOLE, /* it completes a mark */
	PTWRITE_PARTIAL, /* more words are to come */
	PTWRITE_HEADLESS, /* the first word of its mark was lost */
	PTWRITE_STRAY, /* the thread's process has no site at that address */
};

/* Call once the node's processes are known. It notes in each whether its marks are in PT. */
void ptwrites_settle(struct ptwrites *p, struct node *node);

/* Whether any process has a site at this address. */
bool ptwrites_is_site(const struct ptwrites *p, u64 ip);

/* Takes a word that @thread wrote at @ip. If it completes a mark, all its words go to @words. */
enum ptwrite_result ptwrites_take(struct ptwrites *p, const struct thread *thread, u64 ip, u64 word,
				  u64 *words);

void ptwrites_free(struct ptwrites *p);
