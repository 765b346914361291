# Seeds for pt.c: traces timed in each way, whole, in pieces and as snapshots, and the rarer packets.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Ptprv::PT qw(script setup);
use Ptprv::Test;
use Ptprv::Tracer;

my $folder = shift;
my ($WHOLE, $TRUNCATED) = (0, 2);

# Each span is [gap after it, bytes].
sub seed ($name, $setup, @spans) {
	return spew("$folder/$name", pack('V V C4', $setup->@{qw(ctc_n ctc_d mtc_period base_ratio snapshot)}, 20),
		join 'SPAN', map { pack 'Q< C a*', $setup->{start} + 1_000_000, @$_ } @spans);
}

for my $timing (qw(tsc mtc cyc)) {
	my $setup = setup(timing => $timing);
	my $tracer = Ptprv::Tracer->new($setup, 31)->start($setup->{start});
	$tracer->ptwrite($setup->{start} + $_ * 777, $_ << $_ % 40, 0x40_0000 << $_ % 20) for 1 .. 20;
	my ($bytes) = $tracer->take;
	seed($timing, $setup, [$WHOLE, $bytes]);
	seed("$timing-cut", $setup, [$TRUNCATED, substr $bytes, 0, 99], [$WHOLE, $bytes]);
	seed("$timing-snapshots", { %$setup, snapshot => 1 },
		map { [$WHOLE, substr $bytes, 0, $_] } 100, 200, 1000);
}

seed('rare', setup(start => 0x1000), [$WHOLE, script(<<'END')]);
	psb; tsc 0x1000; tma 8 1; cbr 24; mode 1; pip 0x1000; vmcs 0x2000; fup 0x400000; psbend
	mwait 0x20 1; pwre 0x20; exstop 1; fup 0x1234 16; cyc 99; mtc 2; pwrx 2 2 1; cbr 12
	bbp 1 2; bip 1 4 7; bep; cfe 1 2; evd 1 2; mnt 3; tnt 3; long_tnt 5; tip 0x500000 -48
	pgd 0 0; pge 0x600000 32; ovf; fup 0x400000; cyc 3; tsc 0x9000; ptw4 1; stop
END

# Rows of MTCs whose times stand still, wrap, or outgrow a double.
for my $row (
	['still', 0x1000, 0, 1, ctc_n => 1, ctc_d => 100],
	['wrapping', 1, 500, 1, ctc_n => 100, ctc_d => 1],
	['vast', 0x1000, 0, 255, ctc_n => 0xffff_ffff, ctc_d => 1, mtc_period => 15],
) {
	my ($name, $tsc, $fast_counter, $step, %setup) = @$row;
	my @mtcs = map { 'cyc 646; mtc ' . $_ * $step % 256 } 2 .. 600;
	seed("mtcs-$name", setup(start => $tsc, mtc_period => 0, %setup), [$WHOLE, script(join '; ',
		"psb; tsc $tsc; tma 0 $fast_counter; cbr 24; psbend; cyc 0; mtc 1", @mtcs, 'ptw4 1', ('pad') x 40)]);
}
seed(s{.*/}{}r, setup(), [$WHOLE, substr slurp($_), 0, 2000]) for shared('pt/*.pt');
