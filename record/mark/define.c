// SPDX-License-Identifier: MIT
#include "record/mark/define.h"

#include <string.h>

#include "record/mark/chunks.h"

#define KNOWN_SLOTS 65536
#define KNOWN_LATELY_SLOTS 4096
#define PROBES 8

/* The ids that have been written. It is only a cache: an evicted id is written again. */
static uint64_t known[KNOWN_SLOTS];
/* The same for recent definitions, whose ids are mixed with the numbers of their chunks. */
static uint64_t known_lately[KNOWN_LATELY_SLOTS];

static uint64_t mix(uint64_t hash, uint64_t word)
{
	__uint128_t product = (__uint128_t)(hash ^ word) * 0x9e3779b97f4a7c15ULL;

	return ((uint64_t)product ^ (uint64_t)(product >> 64)) + word + 1;
}

static size_t length_of(const char *text)
{
	return text ? strnlen(text, MARK_TEXT_LIMIT) : 0;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
	size_t left = length_of(text);
	uint64_t word;

	for (hash = mix(hash, left); left >= sizeof(word);
	     left -= sizeof(word), text += sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; left; left--)
		word = word << 8 | (unsigned char)text[left - 1];
	return mix(hash, word);
}

static uint64_t id_of(const struct meaning *meaning)
{
	uint64_t hash = mix_text(mix(0x243f6a8885a308d3ULL, meaning->kind), meaning->text);

	if (meaning->kind != DEFINE_NAME) {
		hash = mix_text(hash, meaning->detail);
		for (size_t i = 0; i < sizeof(meaning->numbers) / sizeof(*meaning->numbers); i++)
			hash = mix(hash, meaning->numbers[i]);
	}
	return (mix(hash, 0) & MARK_ID_MASK) ?: 1;
}

static bool write_definition(enum writer_kind kind, uint64_t id, const struct meaning *meaning)
{
	size_t text = length_of(meaning->text), detail = length_of(meaning->detail);
	uint32_t words = (sizeof(struct definition) + text + detail + 2 + 7) / sizeof(uint64_t);

	if (!control || control->state == MARKS_CLOSED)
		return false;

	struct definition *to = (void *)chunks_claim(kind, words);

	if (to) {
		to->words = words;
		barrier();
		to->id = id;
		memcpy(to->numbers, meaning->numbers, sizeof(to->numbers));
		memcpy(to->strings, meaning->text ?: "", text);
		memcpy(to->strings + text + 1, meaning->detail ?: "", detail);
		barrier();
		to->kind = meaning->kind;
	}
	chunks_done();
	return to;
}

bool define_as(uint64_t id, const struct meaning *meaning)
{
	bool is_job = meaning->kind == DEFINE_JOB || meaning->kind == DEFINE_DEPENDENCE;

	return write_definition(
		is_job && control && control->recycles ? FOR_RECENT : FOR_DEFINITIONS, id, meaning);
}

/* The slot that has @id, or else the one to put it in. */
static uint64_t *slot_for(uint64_t id)
{
	uint64_t *slot = NULL;

	for (unsigned i = 0; i < PROBES; i++) {
		slot = &known[(id + i) % KNOWN_SLOTS];

		uint64_t there = __atomic_load_n(slot, __ATOMIC_RELAXED);

		if (there == id || !there)
			break;
	}
	return slot;
}

static bool holds(const uint64_t *slot, uint64_t id)
{
	return __atomic_load_n(slot, __ATOMIC_RELAXED) == id;
}

uint64_t define(const struct meaning *meaning)
{
	if (!control)
		return 0;

	uint64_t id = id_of(meaning), *slot = slot_for(id);

	if (!holds(slot, id) && define_as(id, meaning))
		__atomic_store_n(slot, id, __ATOMIC_RELAXED);
	return id;
}

uint64_t define_name_for_now(const char *text)
{
	const struct meaning name = { DEFINE_NAME, text };

	if (!control || !control->recycles)
		return define(&name);

	uint64_t id = id_of(&name);
	uint64_t *slot = &known_lately[mix(id, (uintptr_t)&this_thread) % KNOWN_LATELY_SLOTS];

	if (!holds(slot_for(id), id) && !holds(slot, mix(id, this_thread.recent_chunk)) &&
	    write_definition(FOR_RECENT, id, &name))
		__atomic_store_n(slot, mix(id, this_thread.recent_chunk), __ATOMIC_RELAXED);
	return id;
}
