# A recording that is cut anywhere converts as far as it goes, with a warning, or is refused by name.
# PTPRV_SEED=N tries other recordings and other cuts.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(any uniqnum);
use Test::More;

use Ptprv::PT qw(ns_of);
use Ptprv::Simulator;
use Ptprv::Test;
use Ptprv::Trace;

my $CUTS = 16;
my ($SAMPLE, $TRACING_DATA, $AUXTRACE) = (9, 66, 71);
my $seed = $ENV{PTPRV_SEED} // 1;
srand $seed;

# Where each record ends, and what it alone proves: a sample, or PT up to some time.
sub records_in ($bytes, $setup) {
	my $pipe = unpack('x8 Q<', $bytes) == 16;
	my ($at, $size) = $pipe ? (16, length($bytes) - 16) : unpack 'x40 Q<2', $bytes;
	my ($end, @records) = $at + $size;
	while ($at < $end) {
		my ($type, $length, @words) = unpack "\@$at V x2 v Q<5", $bytes . "\0" x 40;
		$at += $length + ($type == $AUXTRACE || $type == $TRACING_DATA ? $words[0] : 0);
		push @records, { end => $at,
			$type == $SAMPLE ? (sample => "$words[3] $words[4]") : (),
			$type == $AUXTRACE ? (cpu => $words[4] & 0xffff, until => ns_of($setup, $words[2])) : () };
	}
	return @records;
}

# How often each "ns cpu" is among the tracepoints of a text, and each "ns cpu payload" in its PT.
sub counts ($text) {
	my %counts;
	for (split /\n/, $text) {
		my ($cpu, $s, $ns, $name, $rest) = /\[(-?\d+)\] +(\d+)\.(\d+) +(\S+): (.*)/ or next;
		my $where = (0 + "$s$ns") . ' ' . (0 + $cpu);
		$counts{$where}++ if $name =~ /:|^tracepoint/;
		$counts{"$where $1"}++ if $name eq 'ptwrite' && $rest =~ /payload: (\S+)/;
	}
	return \%counts;
}

# The events that are whole before the cut.
sub due ($whole, $cut) {
	my (%due, %until);
	for my $record (grep { $_->{end} <= $cut } @{ $whole->{records} }) {
		$due{ $record->{sample} }++ if $record->{sample};
		$until{ $record->{cpu} } = $record->{until} if $record->{until};
	}
	for my $key (keys %{ $whole->{counts} }) {
		my ($ns, $cpu, $payload) = split ' ', $key;
		$due{$key} = 1 if defined $payload && $ns <= ($until{$cpu} // 0);
	}
	return \%due;
}

sub faults_of_cut ($whole, $cut) {
	unlink 'out.prv';
	my $result = report(spew('cut.data', substr $whole->{bytes}, 0, $cut), qw(--text -o out.prv));
	my ($got, $due) = (counts($result->{out}), due($whole, $cut));
	my @faults = map { "lacks $_" } grep { ($got->{$_} // 0) < $due->{$_} } keys %$due;
	push @faults, map { "makes up $_" } grep { $got->{$_} > ($whole->{counts}{$_} // 0) } keys %$got;
	if ($result->{status}) {
		my $clear = $result->{status} == 1 && $result->{err} =~ /^pt-report: cut\.data .*\n  \S/m;
		return @faults, $clear && !-e 'out.prv' ? () : "is not refused clearly: $result->{err}";
	}
	push @faults, 'is not warned of'
		if $result->{err} !~ /warning: cut\.data.*(?:cut short|damaged)/ && !any { $_ == $cut } @{ $whole->{ends} };
	return @faults, Ptprv::Trace->load('out.prv')->faults;
}

sub check_cuts ($simulator, $pipe) {
	my $data = $simulator->data;
	my $bytes = $data->bytes(pipe => $pipe);
	my @records = records_in($bytes, $simulator->{setup});
	my %whole = (bytes => $bytes, records => \@records,
		counts => counts(report(spew('whole.data', $bytes), '--text')->{out}));
	my ($size, $last) = (length $bytes, $records[-1]{end});
	my $side = $pipe ? $size : $size - length $data->side_trailer;

	# Nothing tells these from a whole recording.
	$whole{ends} = $pipe ? [map { $_->{end} } @records] : [$side];
	my @cuts = (0, 5, 12, 100, $last, $last + 9, $side - 1, $side, $side + 3, $side + 30, $size - 1,
		map { (int rand $size, $records[rand @records]{end}) } 1 .. $CUTS);
	@cuts = uniqnum grep { $_ < $size } @cuts;
	cmp_ok scalar keys %{ due(\%whole, $size) }, '>', 10, 'there are events to lose';
	return is_deeply [map { my $cut = $_; map { "at $cut: $_" } faults_of_cut(\%whole, $cut) } @cuts],
		[], @cuts . ' cuts of a ' . ($pipe ? 'pipe' : 'file');
}

for my $machine (['tracepoints', pt => undef], ['both, with overflows', overflows => 1, pt => { timing => 'mtc' }],
	['PT', tracepoints => 0, pt => { timing => 'tsc' }])
{
	my ($name, %options) = @$machine;
	my $simulator = Ptprv::Simulator->new(seed => $seed, round => 50, %options)->run(500)->finish;
	subtest $name => sub { check_cuts($simulator, $_) for 0, 1 };
}

subtest 'side data that is cut still names what it can' => sub {
	my $data = Ptprv::Simulator->new(seed => $seed, file => { cmdline => [qw(perf record -a)] })
		->run(500)->finish->data;
	my $trace = convert(spew('cut.data', substr $data->bytes, 0, -40));
	is scalar(() = $trace->{err} =~ /cut short in pt-record's side data/g), 1, 'with one warning';
	is scalar $trace->rows(2), 5, "the program's threads alone have rows";

	my $side = $data->side_file;
	spew('killed.data', substr $data->bytes, 0, -length $data->side_trailer);
	mkdir 'killed.data.side';
	for my $cut (0, 10, map { 40 + int rand length($side) - 40 } 1 .. 4) {
		spew('killed.data.side/records', substr $side, 0, $cut);
		is scalar convert('killed.data')->rows(2), $cut < 40 ? 7 : 5, "in its folder, at $cut";
	}
};

done_testing;
