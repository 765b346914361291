# Neither a damaged format nor a damaged event can take libtraceevent past the event's end, and the
# guards against that change no sound event's text.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::PerfData;
use Ptprv::Test;

# What is printed for each value of n.
sub printed ($format, @values) {
	my $data = Ptprv::PerfData->new(formats => { 'a:b' => ['n int s string a args', $format] });
	$data->trace([100, 0, 10], 'a:b', n => $_, s => 'ABCD', a => [10 .. 15]) for @values;
	my $result = report($data->save('perf.data'), '--text');
	is $result->{status}, 0, 'survived: ' . substr $format, 0, 70 or diag $result->{err};
	return map { s/.*? a:b: //r } split /\n/, $result->{out};
}

is_deeply [printed('"n=%d pid=%d", @n, REC->ent.pid', 3)], ['n=3 pid=10'], "Linux 7's name for the pid";

# Only these values reach the hazard, so that no trial of the format alone can find it.
my @WILD = (7, 0x7fff_ff07, -249);
for my $case (
	['"%d", @n == 7 ? 100 / @common_flags : 100 / @n', 4 => '25'],
	['"%d", @n == 7 ? 100 % @common_flags : 100 % @n', 3 => '1'],
	['"%lu", @a[@n]', 2 => '12'],
	['"%s", (@n & 4) && !(@n & 8) ? __print_hex(__get_dynamic_array(s), @n) : ""', 4 => '41 42 43 44'],
	['"%s", (@n & 4) && !(@n & 8) ? __print_array(@a, @n, 8) : ""', 4 => qr/10\b.*\b13|0xa.*0xd/],
	['"%.*s|", (@n & 2) && !(@n & 8) ? @n : 0, __get_str(s)', 2 => 'AB|'],
	['"%*d|", (@n & 2) && !(@n & 8) ? @n : 0, 5', 3 => '  5|'],
) {
	my ($format, $value, $text) = @$case;
	my @lines = printed($format, $value, @WILD);
	like $lines[0], ref $text ? $text : qr/\A\Q$text\E\z/, 'a sound event reads as it should';
	is scalar(grep { length $_ < 100_000 } @lines), 1 + @WILD, 'and the others are printed too';
}

for my $format ('"%9999999d", @n', '"%ls", __get_str(s)', '"%s", @n == 7 ? __print_hex(1 + 2, 4) : ""') {
	like((printed($format, 7))[0], qr/\bn=7\b/, 'its fields are printed instead');
}

# A string's place is in its field's low half, and its length in the other.
for my $format ('"%d", ?', '"%s", __get_bitmask(s)', '"%s", __get_str(s)') {
	my $data = Ptprv::PerfData->new(formats => { 'a:b' => ['s string', $format] });
	$data->tracepoint('a:b');
	$data->sample([100, 0, 10], 'a:b', raw => pack 'x12 v v', $_, 4) for 21, 2000, 0x7fff, 0xffff;
	is scalar(events($data->save('perf.data'))), 4, "a string past the end of its event: $format";
}

# The parser itself dies of these.
printed($_, 7) for '"%s", __print_symbolic(@n, { 1 / 0, "x" })', '"%d", ' . '(' x 100_000;

# The first child that tries the formats sleeps, as on a lock that another thread held at the fork.
spew 'stuck.c', <<'END';
#include <fcntl.h>
#include <unistd.h>

void trace_seq_reset(void *seq)
{
	if (open("slept", O_CREAT | O_EXCL, 0600) >= 0)
		for (;;)
			pause();
}
END
run(qw(cc -shared -fPIC stuck.c -o stuck.so));
{
	local @ENV{qw(LD_PRELOAD ASAN_OPTIONS)} = ('./stuck.so', 'verify_asan_link_order=0');
	is_deeply [printed('"n is %d", @n', 3)], ['n is 3'], 'a child that is stuck fails no format';
}
ok -e 'slept', 'and one was stuck';

done_testing;
