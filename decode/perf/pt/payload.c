#include "decode/perf/pt/payload.h"

#include "lib/print.h"

#define HEX .hex = true, .prefixed = true
#define PLAIN .width = 0

static void describe_ptwrite(struct pt_payload p, buffer *out)
{
	print_after(out, "IP: ", p.flags & PT_EXACT_IP, PLAIN);
	print_after(out, " payload: ", p.value, HEX);
}

static void describe_mwait(struct pt_payload p, buffer *out)
{
	print_after(out, "hints: ", p.value & 0xff, HEX);
	print_after(out, " extensions: ", p.value >> 32 & 3, HEX);
}

static void describe_pwre(struct pt_payload p, buffer *out)
{
	print_after(out, "hw: ", p.value >> 7 & 1, PLAIN);
	print_after(out, " cstate: ", p.value >> 12 & 15, PLAIN);
	print_after(out, " sub-cstate: ", p.value >> 8 & 15, PLAIN);
}

static void describe_exstop(struct pt_payload p, buffer *out)
{
	print_after(out, "IP: ", p.flags & PT_EXACT_IP, PLAIN);
}

static void describe_pwrx(struct pt_payload p, buffer *out)
{
	print_after(out, "deepest cstate: ", p.value & 15, PLAIN);
	print_after(out, " last cstate: ", p.value >> 4 & 15, PLAIN);
	print_after(out, " wake reason: ", p.value >> 8 & 15, HEX);
}

static void describe_cbr(struct pt_payload p, buffer *out)
{
	u8 ratio = p.flags, base = p.flags >> 16;

	print_after(out, "", ratio, .width = 3);
	print_after(out, " freq: ", ((p.value & UINT32_MAX) + 500) / 1000, .width = 4);
	print_text(out, " MHz");
	if (base) {
		print_after(out, " (", (ratio * 1000U / base + 5) / 10, .width = 3);
		print_text(out, "%)");
	}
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
