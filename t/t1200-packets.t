# libipt and intelpt/ find the same packets, and they are those that the generator meant.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(sum0);
use Test::More;

use Ptprv::PT qw(packet setup);
use Ptprv::Test;
use Ptprv::Tracer;

# How many of each kind both have found.
sub agreed ($path, $name) {
	my $result = run(built('t/packets'), $path);
	my %counts = $result->{status} ? () : split ' ', $result->{out};
	ok $counts{psb}, "they agree on $name (" . sum0(values %counts) . ' packets)'
		or diag $result->{out}, $result->{err};
	return \%counts;
}

# Each bit of each payload is set alone once, and once with all below it.
my @packets = (['psb']);
for my $value (map { (1 << $_, ~0 >> 63 - $_) } 0 .. 63) {
	for my $kind (qw(tip pge pgd fup)) {
		push @packets, map { [$kind, $value, $_] } 0, 16, 32, 48, -48, 64;
	}
	push @packets, (map { [$_, $value] } qw(tsc mtc pip vmcs mnt)),
		(map { ([ptw4 => $value, $_], [ptw8 => $value, $_], [exstop => $_]) } 0, 1),
		(map { [$_] } qw(pad psb psbend ovf stop)),
		[cyc => $value >> 3], [cbr => $value & 0xff], [tma => $value, $value >> 16 & 0x1ff],
		[tnt => $value & 0x7f | 2], [long_tnt => $value | 2], [mode => $value & 0x23],
		[mwait => $value & 0xffff_ffff, $value >> 32], [pwre => $value & 0xff, $value & 1],
		[pwrx => $value & 15, $value >> 4 & 15, $value >> 8 & 15];
}
my %meant;
$meant{ $_->[0] =~ s/\d//r }++ for @packets;
is_deeply agreed(spew('all.pt', map { packet(@$_) } @packets), 'every kind and bit'), \%meant,
	'and with the generator';

my @BAD = ("\x02\xff", "\x05", "\xad", "\xed", "\x99\xe0", "\x02\xc3\x00", "\x02\x82\x02\x00",
	"\x02\x52");
my $bad = spew('bad.pt', map { packet('psb') . $_ . "\0" x 16 } @BAD);
is agreed($bad, 'what is no packet')->{bad}, scalar @BAD, 'which is each of them';

for my $timing (qw(tsc mtc cyc)) {
	my $setup = setup(timing => $timing);
	my $tracer = Ptprv::Tracer->new($setup, 31)->start($setup->{start});
	$tracer->ptwrite($setup->{start} + $_ * 777, $_ << $_ % 40, 0x40_0000 << $_ % 20) for 1 .. 1000;
	is agreed(spew('timed.pt', ($tracer->take)[0]), "a trace timed by $timing")->{ptw}, 1000,
		'with all its PTWRITEs';
}

SKIP: {
	my @real = shared('pt/*.pt') or skip 'the public traces are not here', 1;
	agreed($_, s{.*/}{}r) for @real;
}

done_testing;
