# Pauses and rings that were written over, on generated data: only what is whole is drawn.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Script;
use Ptprv::Test;

my ($SYSCALL, $LOST, $UNKNOWN, $RAW) = (6_400_102, 75_000_040, 14, 4);

# A call every 1000 ns, with edges as [ns, whether on].
sub steered (@edges) {
	my $data = Ptprv::Script->new(clock => $RAW)->process(app => 10)->run(500, 0, 10);
	$data->calls($_ * 1000, 0, 1) for 1 .. 9;
	$data->side(edge => @$_) for @edges;
	return $data->save('perf.data');
}

sub calls ($trace) {
	return [map { $_->[0] / 1000 } grep { $_->[1] - $_->[0] == 10 } $trace->bursts($trace->thread(10), $SYSCALL)];
}

subtest 'a pause' => sub {
	my $trace = convert('--strict', steered([3500, 0], [6500, 1]));
	is_deeply calls($trace), [1 .. 3, 7 .. 9], 'hides what perf wrote meanwhile';
	is_deeply [map { [@$_[0 .. 2]] } $trace->bursts($trace->cpu($_), $LOST)], [[3500, 6500, 'Not recorded']],
		"is drawn on CPU $_" for 0, 1;
	is_deeply [grep { $_->[0] < 6500 && $_->[1] > 3500 && $_->[2] != $UNKNOWN }
		$trace->states($trace->thread(10))], [], 'and no state crosses it';
};

subtest 'the first and the last edge' => sub {
	my $trace = convert(steered([3500, 1], [6500, 0]));
	is_deeply calls($trace), [4 .. 6], 'leave what is between';
	cmp_ok $trace->{origin}, '>=', 3500, 'from the first';
	cmp_ok $trace->end, '<=', 6500, 'to the last';
	is_deeply calls(convert(steered([3500, 0], [4500, 0], [2500, 1], [6500, 1]))), [1 .. 3, 7 .. 9],
		'one that is repeated or out of order is ignored';
};

fails_with report(steered([0, 0]), qw(-o never.prv)), 1, qr/never on/, 'a recording that was never on';

# Each CPU's ring, the newest first, as [how many, ns between them]. All end at 1 ms. Any other
# argument is an option of perf's.
# A sample takes 56 bytes, so 73 fill a page.
sub rings (@args) {
	my @rings = grep { ref } @args;
	my $data = Ptprv::PerfData->new(cpus => scalar @rings, cmdline => [qw(perf record -a), grep { !ref } @args]);
	$data->attr('page-faults', type => 1, config => 2, flags => ['write_backward']);
	for my $cpu (0 .. $#rings) {
		my ($count, $step) = @{ $rings[$cpu] };
		$data->sample([1_000_000 - $_ * $step, $cpu, 10 + $cpu], 'page-faults') for 0 .. $count - 1;
	}
	$data->save('perf.data');
	return [map { $_->{ns} } grep { $_->{name} eq 'page-faults' } events()];
}

sub latest ($count, $step) { return map { 1_000_000 - $_ * $step } 0 .. $count - 1 }
sub in_order (@times) { return [sort { $a <=> $b } @times] }

same_list rings([73, 100], [20, 1000]), in_order(latest(73, 100), latest(8, 1000)),
	'a quiet CPU is cut where the full ring begins';
same_list rings([73, 1000], [73, 100]), in_order(latest(8, 1000), latest(73, 100)),
	'of two full rings the shorter counts';
same_list rings([50, 100], [20, 1000]), in_order(latest(50, 100), latest(20, 1000)),
	'nothing is cut while no ring is full';
same_list rings(@$_, [73, 100], [20, 1000]), in_order(latest(73, 100), latest(20, 1000)),
	"nor if @$_ shows that a ring only seems full" for [qw(-m 2)], ['-m8K,1'], ['--mmap-pages=8192'];
same_list rings(@$_, [73, 100], [20, 1000]), in_order(latest(73, 100), latest(8, 1000)),
	"under @$_ it is full" for [qw(-m 1)], [qw(-m 4K)], ['-m,64'], [qw(-m 64 --mmap-p 1)];
same_list rings([4681, 10]), in_order(latest(4681, 10)), 'a long ring is turned round whole';

done_testing;
