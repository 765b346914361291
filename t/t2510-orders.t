# How perf happened to drain its buffers changes no byte of any output: neither the order of the
# records nor the pieces in which PT data comes. PTPRV_SEED=N tries other recordings and orders.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(shuffle);
use Test::More;

use Ptprv::Simulator;
use Ptprv::Test;

my ($SAMPLE, $FINISHED_ROUND, $AUXTRACE) = (9, 68, 71);
my $seed = $ENV{PTPRV_SEED} // 1;
srand $seed;

# Takes apart a recording of one round. Gives, by CPU, the records of each instant and the PT data.
sub buffers ($data) {
	my (@rings, @traces, @latest);
	for my $record (splice @{ $data->{records} }) {
		my $type = unpack 'V', $record;
		next if $type == $FINISHED_ROUND;
		if ($type == $AUXTRACE) {
			my ($reference, $cpu, $bytes) = unpack 'x24 Q< x8 V x4 a*', $record;
			$traces[$cpu] = { bytes => $bytes, reference => $reference };
			next;
		}
		my ($ns, $cpu) = unpack 'Q< V', substr $record, $type == $SAMPLE ? 32 : -24;
		push @{ $rings[$cpu] }, '' if ($latest[$cpu] // -1) != $ns;
		$latest[$cpu] = $ns;
		$rings[$cpu][-1] .= $record;
	}
	return (\@rings, \@traces);
}

# These give lists of [method, values...].
sub appends (@records) { return [map { [append => $_] } @records] }

sub pieces ($cpu, $trace, $most) {
	my ($rest, @calls) = $trace->{bytes};
	push @calls, [auxtrace => $cpu, substr($rest, 0, 1 + rand $most, ''), $trace->%{'reference'}]
		while length $rest;
	return \@calls;
}

# Up to $most at a time from any of the lists, each of which keeps its order.
sub interleaved ($most, @lists) {
	my @all;
	push @all, splice @{ $lists[rand @lists] }, 0, 1 + rand $most while @lists = grep { @$_ } @lists;
	return @all;
}

sub outputs ($path) {
	utime 0, 0, $path;
	my $result = report($path, qw(--all-threads --text -o out.prv));
	return [map { split /\n/ } $result->@{qw(status err out)}, map { slurp("out.$_") } qw(prv pcf row)];
}

for my $machine (['TSC', pt => { timing => 'tsc' }], ['CYC'], ['no PT', pt => undef],
	['MTC and overflows', pt => { timing => 'mtc' }, overflows => 1])
{
	my ($name, %options) = @$machine;
	my $data = Ptprv::Simulator->new(seed => $seed++, round => 0, %options)->run(1000)->finish->data;
	delete $data->{side};	# which a pipe cannot have
	my $want = outputs($data->save('perf.data'));
	my ($rings, $traces) = buffers($data);
	my $same_with = sub ($what, $piece, $stretch, @records) {
		local $data->@{qw(records aux_head is_auxtrace)} = ([], {}, {});
		for (interleaved($stretch, @records, map { pieces($_, $traces->[$_], $piece) } keys @$traces)) {
			my ($method, @values) = @$_;
			$data->$method(@values);
		}
		same_list outputs($data->save('perf.data', pipe => rand() < 0.5)), $want, "$name: $what";
	};

	cmp_ok scalar @$want, '>', 1000, "$name: there is much to compare";
	$same_with->("PT in pieces of up to $_", $_, 1e6, map { appends(@$_) } @$rings)
		for @$traces ? (1, 7, 20, 1000) : ();
	$same_with->("buffers drained by up to $_", 200, $_, map { appends(@$_) } @$rings) for 1, 10, 100;
	# An interrupt's record can overtake the one that was being written.
	$same_with->('instants in any order', 200, 10, appends(shuffle map { @$_ } @$rings));
}

done_testing;
