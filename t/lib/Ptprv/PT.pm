# Intel PT packets and clocks, from the Intel SDM. Nothing here is shared with the decoder.
package Ptprv::PT;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';
no warnings 'portable';

use Carp qw(croak);
use Exporter qw(import);
use List::Util qw(sum0);

our @EXPORT_OK = qw(packet script setup ns_of);

sub low ($count, $value) { return substr pack('Q<', $value), 0, $count }

# An address is given by its low 0, 16, 32, 48 or 64 bits, or by -48 to extend their sign.
sub with_address ($opcode) {
	my %form = (0 => 0, 16 => 1, 32 => 2, -48 => 3, 48 => 4, 64 => 6);
	return sub ($ip, $bits = 64) { chr($form{$bits} << 5 | $opcode) . low(abs($bits) / 8, $ip) };
}

sub cyc ($cycles) {
	my $bytes = chr(($cycles & 31) << 3 | ($cycles > 31) << 2 | 0b11);
	for (my $rest = $cycles >> 5; $rest; $rest >>= 7) {
		$bytes .= chr(($rest & 127) << 1 | ($rest > 127));
	}
	return $bytes;
}

my %PACKETS = (
	pad => sub () { "\0" },
	psb => sub () { "\x02\x82" x 8 },
	psbend => sub () { "\x02\x23" },
	ovf => sub () { "\x02\xf3" },
	stop => sub () { "\x02\x83" },
	tsc => sub ($tsc) { "\x19" . low(7, $tsc) },
	tma => sub ($crystal, $fast) { "\x02\x73" . pack 'v x v', $crystal & 0xffff, $fast },
	mtc => sub ($crystal) { "\x59" . low(1, $crystal) },
	cyc => \&cyc,
	cbr => sub ($ratio) { "\x02\x03" . pack 'C x', $ratio },
	tip => with_address(0b01101),
	pge => with_address(0b10001),
	pgd => with_address(0b00001),
	fup => with_address(0b11101),
	tnt => sub ($marked) { chr($marked << 1) },
	long_tnt => sub ($marked) { "\x02\xa3" . low(6, $marked) },
	mode => sub ($byte) { "\x99" . chr $byte },
	pip => sub ($cr3) { "\x02\x43" . low(6, $cr3 >> 5 << 1) },
	vmcs => sub ($base) { "\x02\xc8" . low(5, $base >> 12) },
	mnt => sub ($payload) { "\x02\xc3\x88" . low(8, $payload) },
	ptw4 => sub ($payload, $fup = 0) { "\x02" . chr($fup << 7 | 0b0010010) . low(4, $payload) },
	ptw8 => sub ($payload, $fup = 0) { "\x02" . chr($fup << 7 | 0b0110010) . low(8, $payload) },
	mwait => sub ($hints, $extensions) { "\x02\xc2" . pack 'V V', $hints, $extensions },
	pwre => sub ($hint, $hardware = 0) { "\x02\x22" . pack 'C C', $hardware << 7, $hint },
	exstop => sub ($fup = 0) { "\x02" . chr($fup << 7 | 0b1100010) },
	pwrx => sub ($deepest, $last, $why) { "\x02\xa2" . pack 'C C x3', $last << 4 | $deepest, $why },
	bbp => sub ($short, $type) { "\x02\x63" . chr($short << 7 | $type) },
	bip => sub ($id, $size, $value) { chr($id << 3 | 0b100) . low($size, $value) },
	bep => sub () { "\x02\x33" },
	cfe => sub ($type, $vector) { "\x02\x13" . pack 'C C', $type, $vector },
	evd => sub ($type, $payload) { "\x02\x53" . pack 'C Q<', $type, $payload },
	bytes => sub (@bytes) { pack 'C*', @bytes },
);

sub packet ($name, @values) { return ($PACKETS{$name} // croak "no packet $name")->(@values) }

# The bytes of a text like "psb; tsc 0x1000; psbend".
sub script ($text) {
	return join '', map { packet(map { /^0x/ ? hex : $_ } split ' ') } grep { /\S/ }
		split /[;\n]/, $text;
}

my %TERM_BIT = (pt => 0, cyc => 1, pwr_evt => 4, fup_on_ptw => 5, mtc => 9, tsc => 10,
	noretcomp => 11, ptw => 12, branch => 13, mtc_period => 14);

# A host and its PT event, for PerfData and Tracer. The timing is tsc, mtc or cyc.
#
# By default the TSC runs at 2.4 GHz, no whole multiple of the 38.4 MHz crystal, and its conversion
# to perf's time wraps. perf adds cycles to it in a double, so with CYC keep {start} under 2**53.
sub setup (%options) {
	my %setup = (type => 8, timing => 'cyc', mtc_period => 3, has_time => 1, snapshot => 0,
		per_cpu => 1, base_ratio => 24, ctc_n => 125, ctc_d => 2, start => 3 << 49,
		time_shift => 31, time_mult => 894_784_853, terms => [], %options);
	my @terms = (qw(pt tsc pwr_evt ptw fup_on_ptw), @{ $setup{terms} },
		@{ { tsc => [], mtc => ['mtc'], cyc => [qw(mtc cyc)] }->{ $setup{timing} } });
	$setup{config} //= sum0 $setup{mtc_period} << $TERM_BIT{mtc_period},
		map { 1 << $TERM_BIT{$_} } @terms;
	$setup{"${_}_bit"} = 1 << $TERM_BIT{$_} for qw(tsc noretcomp mtc cyc);
	$setup{mtc_period_bits} = 15 << $TERM_BIT{mtc_period};
	$setup{time_zero} //= 1_000_000_000_000 - ns_of({ %setup, time_zero => 0 }, $setup{start});
	return \%setup;
}

# perf's time at a value of the TSC, as <linux/perf_event.h> gives it.
sub ns_of ($setup, $tsc) {
	use integer;
	my ($zero, $shift, $mult) = $setup->@{qw(time_zero time_shift time_mult)};
	return $zero + ($tsc >> $shift) * $mult + (($tsc & (1 << $shift) - 1) * $mult >> $shift);
}

1;
