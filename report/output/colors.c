#include "report/output/colors.h"

#include <strings.h>

#define WHITE 0xffffff
#define CHARCOAL 0x303030

static const u32 hues[] = { COLOR_BLUE, COLOR_ORANGE, COLOR_MINT, COLOR_RED,	COLOR_LAVENDER,
			    COLOR_PLUM, COLOR_SAND,   COLOR_PINK, COLOR_INDIGO, COLOR_GREEN };

u32 state_color(enum state state)
{
	static const u32 colors[] = {
		[STATE_RUNNING] = COLOR_BLUE,  [STATE_RUNNABLE] = COLOR_ORANGE,
		[STATE_BLOCKED] = COLOR_SLATE, [STATE_UNINTERRUPTIBLE] = COLOR_PINK,
		[STATE_UNKNOWN] = COLOR_GREY,
	};

	return state < COUNT(colors) ? colors[state] : COLOR_BLANK;
}

/* Two fifths of the way from one colour to another. */
static u32 toward(u32 from, u32 to)
{
	u32 mixed = 0;

	for (unsigned shift = 0; shift < 24; shift += 8)
		mixed |= (3 * (from >> shift & 0xff) + 2 * (to >> shift & 0xff)) / 5 << shift;
	return mixed;
}

/* Once the hues are used up they come again paler, and then darker. */
static u32 deal(const u32 *from, size_t count, u64 turn)
{
	u32 hue = from[turn % count];
	const u32 shades[] = { hue, toward(hue, WHITE), toward(hue, CHARCOAL) };

	return shades[turn / count % COUNT(shades)];
}

u32 dealt_color(u64 turn)
{
	return deal(hues, COUNT(hues), turn);
}

static bool is_unknown(const char *label)
{
	return label && !strcasecmp(label, "Unknown");
}

static bool has_own_color(const struct track *track, u64 value)
{
	return value < track->colors.n && track->colors.at[value];
}

static bool is_taken(const struct track_spec *spec, u32 hue)
{
	for (size_t i = 0; i < spec->n_colors; i++)
		if (spec->colors[i] == hue)
			return true;
	return false;
}

u32 value_color(const struct track *track, u64 value, const char *label)
{
	const struct track_spec *spec = &track->spec;
	u32 spare[COUNT(hues)];
	size_t n_spare = 0;
	u64 turn = value - 1;

	if (!value)
		return COLOR_BLANK;
	if (has_own_color(track, value))
		return track->colors.at[value];
	if (is_unknown(label))
		return COLOR_GREY;
	for (size_t i = 0; spec->fixed && i < value && spec->fixed[i]; i++)
		turn -= i && (has_own_color(track, i) || is_unknown(spec->fixed[i]));
	for (size_t i = 0; i < COUNT(hues); i++)
		if (!is_taken(spec, hues[i]))
			spare[n_spare++] = hues[i];
	return n_spare ? deal(spare, n_spare, turn) : dealt_color(turn);
}
