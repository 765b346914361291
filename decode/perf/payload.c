#include "decode/perf/payload.h"

static void describe_ptwrite(struct pt_payload p, buffer *out)
{
	buffer_printf(out, "IP: %u payload: %#llx", p.flags & 1, p.value);
}

static void describe_mwait(struct pt_payload p, buffer *out)
{
	buffer_printf(out, "hints: %#llx extensions: %#llx", p.value & 0xff, p.value >> 32 & 3);
}

static void describe_pwre(struct pt_payload p, buffer *out)
{
	buffer_printf(out, "hw: %llu cstate: %llu sub-cstate: %llu", p.value >> 7 & 1,
		      p.value >> 12 & 15, p.value >> 8 & 15);
}

static void describe_exstop(struct pt_payload p, buffer *out)
{
	buffer_printf(out, "IP: %u", p.flags & 1);
}

static void describe_pwrx(struct pt_payload p, buffer *out)
{
	buffer_printf(out, "deepest cstate: %llu last cstate: %llu wake reason: %#llx",
		      p.value & 15, p.value >> 4 & 15, p.value >> 8 & 15);
}

static void describe_cbr(struct pt_payload p, buffer *out)
{
	u8 ratio = p.flags, base = p.flags >> 16;

	buffer_printf(out, "%3u freq: %4llu MHz", ratio, ((p.value & UINT32_MAX) + 500) / 1000);
	if (base)
		buffer_printf(out, " (%3u%%)", (ratio * 1000U / base + 5) / 10);
}

static const struct kind {
	const char *name;
	void (*describe)(struct pt_payload p, buffer *out);
	const char *value; /* the name of the field after the flags */
	u32 value_size;
} kinds[PT_PAYLOAD_KINDS] = {
	[PT_PTWRITE] = { "ptwrite", describe_ptwrite, "payload", sizeof(u64) },
	[PT_MWAIT] = { "mwait", describe_mwait, "payload", sizeof(u64) },
	[PT_PWRE] = { "pwre", describe_pwre, "payload", sizeof(u64) },
	[PT_EXSTOP] = { "exstop", describe_exstop },
	[PT_PWRX] = { "pwrx", describe_pwrx, "payload", sizeof(u64) },
	[PT_CBR] = { "cbr", describe_cbr, "khz", sizeof(u32) },
};

static void describe(const struct event *event, buffer *out)
{
	const struct kind *kind = event->class->source;
	struct pt_payload payload;

	bytes_copy(&payload, sizeof(payload), bytes_at(event->data, event->size));
	kind->describe(payload, out);
}

struct event_class *payload_class_new(struct node *node, enum pt_kind which)
{
	const struct kind *kind = &kinds[which];
	struct event_class *class = class_new(node, kind->name, CLASS_LOCATED);

	class->describe = describe;
	class->source = (void *)kind;
	class_add_field(class, (struct field){ "flags", 0, sizeof(u32) });
	if (kind->value)
		class_add_field(class,
				(struct field){ kind->value, sizeof(u32), kind->value_size });
	return class;
}
