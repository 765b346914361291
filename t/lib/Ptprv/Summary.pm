# Reads pt-report's summary, and puts marks into generated recordings for it.
package Ptprv::Summary;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use Exporter qw(import);
use JSON::PP qw(decode_json);
use List::Util qw(max sum0);
use POSIX qw(ceil);
use Test::More;

use Ptprv::Test;

our @EXPORT = qw(summary by columns fact same_spread add_marks @PARTS);
our @PARTS = map { "${_}_ns" } qw(own syscall irq softirq preempted queued blocked unknown);

my ($MARKS, $DEFINITIONS, $DEPTH_UNKNOWN) = (8, 1, 31);
my %OPERATION = (begin => 1, wait => 2, end => 3, enter => 4, leave => 5, set => 7, add => 8, fiber => 10);
my ($NAME, $CHANNEL, $COUNTER, $FIBER) = 1 .. 4;
my %DEFINES = (enter => $CHANNEL, leave => $CHANNEL, set => $COUNTER, add => $COUNTER, fiber => $FIBER);

sub parts_of ($row) { return sum0 map { $_ // 0 } $row->@{@PARTS} }

# Gives the JSON's contents. One test: every instance's parts add up to it, and so do a name's.
sub summary (@args) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $result = report('--summary=json', @args);
	croak "pt-report failed: $result->{err}" if $result->{status};
	my $summary = decode_json($result->{out});
	is_deeply([grep { parts_of($_) != ($_->{duration_ns} // $_->{total_ns}) }
			map { @$_ } $summary->@{qw(slowest regions)}], [], 'the parts add up');
	return $summary;
}

# A table's rows, by the values of some columns.
sub by ($table, @keys) { return { map { join(' ', $_->@{@keys}) => $_ } @$table } }

# A table's rows, each as the values of some columns.
sub columns ($table, @keys) {
	return [map { join ' ', map { $_ // 'null' } $_->@{@keys} } @$table];
}

sub fact ($summary, $topic) {
	return join "\n", map { $_->{text} } grep { $_->{topic} eq $topic } @{ $summary->{trust} };
}

# One test: a row has the count, total and maximum of the values, and their quantiles within 1%.
sub same_spread ($row, $values, $name) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my @sorted = sort { $a <=> $b } @$values;
	my %want = (count => scalar @sorted, total_ns => sum0(@sorted), max_ns => max(@sorted),
		median_ns => $sorted[ceil(@sorted / 2) - 1], p99_ns => $sorted[ceil(@sorted * 99 / 100) - 1]);
	my %got = $row->%{ keys %want };
	abs($got{$_} - $want{$_}) <= $want{$_} / 100 and $got{$_} = $want{$_} for qw(median_ns p99_ns);
	return is_deeply(\%got, \%want, "$name ($want{count})");
}

sub add_chunk ($data, $pid, $tid, $flags, $words) {
	my $count = length($words) / 8;
	return $data->side($MARKS, pack 'l<2 x8 V2 Q< x16 a*', $pid, $tid, $flags, $count, $count, $words);
}

# Gives a process its threads' marks, by tid. Each is [ns, begin or wait or fiber, name], [ns, 'end'],
# [ns, 'enter', channel, name], [ns, 'leave', channel], or [ns, set or add, counter, amount].
sub add_marks ($data, $pid, %marks) {
	my ($definitions, %ids, %words) = ('');
	my $id_of = sub ($kind, $name) {
		return $ids{$name} // do {
			my $id = 1 + keys %ids;
			my $body = pack 'V Q<5 Z* x', $kind, $id, $kind == $FIBER ? ($id, 0, $pid) : (0) x 3, 0, $name;
			$definitions .= pack 'V a* x!8', ceil((4 + length $body) / 8), $body;
			$ids{$name} = $id;
		};
	};
	for my $tid (sort keys %marks) {
		for my $mark (@{ $marks{$tid} }) {
			my ($ns, $operation, $name, @more) = @$mark;
			my $id = defined $name ? $id_of->($DEFINES{$operation} // $NAME, $name) : 0;
			$words{$tid} .= pack 'Q<2 (a8)*', @more << 62 | $OPERATION{$operation} << 57 | $DEPTH_UNKNOWN << 52 | $id, $ns,
				map { $operation eq 'enter' ? pack 'Q<', $id_of->($NAME, $_) : pack 'd<', $_ } @more;
		}
	}
	$data->side(clocks => ($_) x 4, 0) for 1, 1 << 50;
	add_chunk($data, $pid, $pid, $DEFINITIONS, $definitions);
	add_chunk($data, $pid, $_, 0, $words{$_}) for sort keys %words;
	return $data;
}

1;
