# -o out.json, read by the rules of Perfetto's importer, holds what the .prv of the same run does.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use JSON::PP ();
use List::Util qw(uniq);
use sort 'stable';
use Test::More;

use Ptprv::GpuLog qw(random_log);
use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Nanos6;
use Ptprv::Script;
use Ptprv::Simulator;
use Ptprv::Summary;
use Ptprv::Test;

my %FOR_PARAVER = map { $_ => 1 } 75_000_106, 75_000_107;
my %BLANK = (Idle => 1, 'Not alive' => 1);

# Events are sorted by time, and otherwise keep their order. An E ends its thread's innermost slice.
# A flow's ends belong to the slices that are open then, and it must begin before it ends.
sub import_json ($path) {
	my $json = JSON::PP->new->decode(slurp($path));
	my (%got, %name, %open, %sent, @faults);
	my @events = @{ $json->{traceEvents} };
	$_->{ns} = sprintf('%.0f', $_->{ts} * 1000) + $json->{otherData}{origin_ns} for @events;
	$name{ $_->{tid} } = $_->{args}{name} for grep { $_->{ph} eq 'M' && $_->{args}{name} } @events;
	my %take = (
		B => sub ($e, $on) { push @{ $open{$on} }, $e },
		E => sub ($e, $on) {
			my $begin = pop @{ $open{$on} } or return push @faults, "a stray end on $on";
			push @{ $got{slices}{$on} }, [$begin->{ns}, $e->{ns}, $begin->{name}, 0 + @{ $open{$on} }];
		},
		i => sub ($e, $on) { push @{ $got{values}{$on} }, [$e->{ns}, (values %{ $e->{args} })[0] // $e->{name}] },
		C => sub ($e, $) { push @{ $got{values}{"$e->{name}: $_"} }, [$e->{ns}, $e->{args}{$_}] for keys %{ $e->{args} } },
		s => sub ($e, $on) { $sent{ $e->{id} } = "$on $e->{ns}" if @{ $open{$on} } },
		f => sub ($e, $on) {
			return push @faults, "a loose flow on $on" if !$sent{ $e->{id} } || !@{ $open{$on} } || !$e->{bp};
			push @{ $got{flows} }, delete($sent{ $e->{id} }) . " $on $e->{ns}";
		},
		M => sub ($e, $) { push @{ $got{processes} }, $e->{args}{name} if $e->{name} eq 'process_name' },
	);
	$take{ $_->{ph} }->($_, $name{ $_->{tid} }) for sort { $a->{ns} <=> $b->{ns} } @events;
	is_deeply([@faults, keys %sent, grep { @{ $open{$_} } } keys %open], [], 'Perfetto has no complaint');
	return \%got;
}

# What shows of nested slices, as Paraver has it.
sub innermost (@slices) {
	my @times = uniq sort { $a <=> $b } map { @$_[0, 1] } @slices;
	my %index = map { $times[$_] => $_ } keys @times;
	my (@names, @bursts);
	for my $slice (sort { $a->[3] <=> $b->[3] } @slices) {
		$names[$_] = $slice->[2] for $index{ $slice->[0] } .. $index{ $slice->[1] } - 1;
	}
	for my $i (grep { defined $names[$_] } keys @names) {
		push @bursts, [$times[$i], 0, $names[$i]] if !$i || ($names[$i - 1] // '') ne $names[$i];
		$bursts[-1][1] = $times[$i + 1];
	}
	return @bursts;
}

sub expected ($trace, $row, $type, $got) {
	my $on = "$row->{name}: $trace->{types}{$type}{title}";
	my $scale = 10**($trace->{types}{$type}{decimals} // 0);
	my @changes = map { [$_->[0], $scale > 1 ? $_->[1] / $scale : $_->[1]] } $trace->changes($row, $type);
	return ([innermost(@{ $got->{slices}{$on} // [] })], [$trace->bursts($row, $type)]) if !$got->{values}{$on};
	return ($got->{values}{$on}, \@changes) if $on !~ /: PAPI/;

	# Such a point tells of the time before it.
	my @times = ($trace->{origin}, map { $_->[0] } @changes);
	return ($got->{values}{$on}, [map { [$times[$_], $_ < @changes ? $changes[$_][1] : 0] } keys @times]);
}

sub compare (@args) {
	my $trace = convert(@args, qw(-o out.json));
	my $got = import_json('out.json');
	my (@have, @want);
	for my $row ($trace->rows) {
		my @states = map { [@$_[0, 1], $trace->{states}{ $_->[2] }] } $trace->states($row);
		my $stated = grep { $_->[2] != 14 } map { $trace->states($_) } $trace->rows($row->{application});
		my @pairs = ([[map { [@$_[0 .. 2]] } @{ $got->{slices}{"$row->{name}: State"} // [] }],
			[grep { $stated && !$BLANK{ $_->[2] } } @states]]);
		push @pairs, map { [expected($trace, $row, $_, $got)] } grep { !$FOR_PARAVER{$_} } sort keys %{ $row->{events} // {} };
		push @have, map { "$row->{name} @$_" } map { @{ $_->[0] } } @pairs;
		push @want, map { "$row->{name} @$_" } map { @{ $_->[1] } } @pairs;
	}
	same_list(\@have, \@want, 'states, slices, instants and counters');
	is_deeply([sort @{ $got->{flows} // [] }],
		[sort map { "$_->{from}{name}: Arrows $_->{sent} $_->{to}{name}: Arrows $_->{received}" } @{ $trace->{arrows} }],
		@{ $trace->{arrows} } . ' flows');
	is_deeply($got->{processes}, $trace->{names}{TASK}, 'the processes, in order');
	return $got;
}

# Names and depths, by their beginnings.
sub nesting ($got, $track) {
	return join ' ', map { "$_->[2]/$_->[3]" } sort { $a->[0] <=> $b->[0] || $a->[3] <=> $b->[3] }
		map { @{ $got->{slices}{$_} } } grep { /$track/ } sort keys %{ $got->{slices} };
}

subtest 'a simulated machine' => sub {
	Ptprv::Simulator->new(overflows => 1)->run(700)->finish->data->save('perf.data');
	compare('--all-threads');
	my $text = slurp('out.json');
	is(scalar(() = $text =~ /"ts":\d+\.\d{3}[,}]/g), scalar(() = $text =~ /"ph":/g), 'times are whole ns');
	report(qw(--all-threads -q -j1 -o one.json -o two.json.gz));
	ok(slurp($_) eq $text, "$_ is the same") for qw(one.json two.json.gz);
	compare('--time', '20us,+50us');
};

subtest 'two hosts, hostile names, and records that were completed late' => sub {
	my $data = Ptprv::Script->new(host => 'alpha')->process(app => 10, 11);
	$data->run(1000, 0, 10)->run(1000, 1, 11)->run(1100, 1, 0)->wake(1400, 0, 11);
	$data->calls(2000, 0, 10_000)->run(300_000, 1, 11)->run(300_100, 1, 0)->save('alpha.data');
	$data = Ptprv::Script->new(host => 'beta')->process(qq{"\\\n\xff</b>} => 10);
	$data->run(1500, 1, 10)->ptwrite(1650, 1, 7)->run(1700, 1, 0, 'D')->save('beta.data');
	# Without --text the nodes are converted apart, and all records are complete when they are merged.
	convert(qw(alpha.data beta.data --text --offset beta=500ns -o late.json));
	like(slurp('out.prv'), qr/^3:[\d:]+:0\d{19}:1:\d$/m, 'an arrow outlasts the window');
	my %calls = map { $_ => 1 } slurp('late.json') =~ /"tid":(\d+).*System Calls/g;
	my $short = slurp('late.json') =~ s/,\n.*"tid":(\d+).*\}/$calls{$1} ? '' : $&/ger;
	my $got = import_json(spew('short.json', $short));
	ok((grep { $_ eq 'alpha app 10: Arrows 1400 alpha app 11: Arrows 300000' } @{ $got->{flows} }), 'and is a flow');
	is_deeply($got->{slices}{'alpha app 11: State'}[2], [1400, 300_000, 'Runnable', 0], 'its wait is whole');
	compare('beta.data');
};

subtest 'tasks' => sub {
	my $run = Ptprv::Nanos6->new(counters => ['PAPI_TOT_CYC'])->worker(1, 0, 102);
	$run->on(3, 0, task_label => 'outer', 'a.c:1', 4)->on(4, 0, task_label => 'inner', 'a.c:2', 5);
	$run->create(10, 0, [4, 1])->create(20, 0, [5, 2])->on(40, 0, task_start => 500, 1);
	$run->on(50, 0, task_start => 5, 2)->on(60, 0, task_end => 6)->on(70, 0, task_end => 700);
	my $got = compare($run->on(80, 0, thread_shutdown => 300, 102)->save('trace'));
	is(nesting($got, qr/ 102: Running Task Label/), 'outer/0 inner/1', 'nest');
};

subtest 'GPU logs' => sub {
	srand 1;
	compare(map { spew("log$_.json", random_log({ label => $_, tid => $_ }, 3)) } 1, 2);
	fails_with(report(qw(log1.json -o log1.json)), 2, qr/both an input and the output/, 'stay safe');
};

subtest 'regions' => sub {
	record_marks(compile(spew('nested.c', <<~'END')));
		#include <ptmark.h>
		int main(void)
		{
			ptmark_set(ptmark_counter("level", "m", 2), -1.25);
			ptmark_begin("a");
			for (int i = 0; i < 2; i++) {
				ptmark_begin("b"), ptmark_begin("b"), ptmark_instant("here"), ptmark_end(), ptmark_end();
				ptmark_begin("c"), ptmark_end();
			}
			ptmark_end();
			ptmark_begin("open");
		}
		END
	plan skip_all => 'perf cannot record here' if !-s 'perf.data' || report('--text')->{out} !~ /here/;
	my $track = qr/marked\d+ \d+: Region/;
	my $got = compare('-q');
	is(nesting($got, $track), 'a/0 b/1 b/2 c/1 b/1 b/2 c/1 open/0', 'nest, also within themselves');
	ok((grep { $_->[1] eq -1.25 } map { @$_ } values %{ $got->{values} }), 'a counter has its sign and scale');
	is(nesting(compare(qw(--region c)), $track), 'c/0 a/0 b/1 b/2 c/1', 'a part begins with the innermost');
};

subtest "regions deeper than Perfetto's 512 levels" => sub {
	my $data = Ptprv::Script->new->process(app => 10)->side(program => 10, -1)->run(100, 0, 10);
	add_marks($data, 10, 10 => [(map { [1000 + $_, begin => "r$_"] } 0 .. 519), map { [3000 - $_, 'end'] } reverse 0 .. 519]);
	report($data->run(4000, 0, 0)->save('deep.data'), qw(-o deep.json));
	same_list([map { "@$_" } @{ import_json('deep.json')->{slices}{'app 10: Region'} }],
		[map { join ' ', 1000 + $_, 3000 - $_, "r$_", $_ } reverse 0 .. 511], 'are left out, and end no others');
};

fails_with(report({ env => { TMPDIR => 'none' } }, qw(beta.data -o new.json)), 1, qr/TMPDIR/, 'no room for the spool');
ok(!-e 'new.json', 'leaves no file');

done_testing;
