# Marks by PTWRITE, without the hardware: a real program's PTWRITEs are caught, encoded by libipt and
# joined to the kernel's events of that run. Some marks have a handler or a migration in their middle.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Live;
use Ptprv::Oracle;
use Ptprv::Speaker;
use Ptprv::Test;

plan skip_all => $_ for grep { $_ } Ptprv::Speaker::why_no_trap();

sub listed ($deeds, @fields) { return Ptprv::Speaker::by_worker($deeds, qw(name text), @fields) }
sub records () { return [grep { !/^#Paraver/ } split /\n/, slurp('out.prv')] }

# The values that the program's views take on each worker's row and each fiber's, without times.
sub drawn ($run, $trace) {
	my @rows = ((map { $trace->thread($_) } @{ $run->{tids} }),
		grep { $_->{name} =~ /fiber \d/ } $trace->rows);
	my @lines;
	for my $view (qw(Region Message phase level), 'Marked variable') {
		my $type = Ptprv::Speaker::type_of($trace, $view) or fail("no view $view");
		push @lines, map { [$view, grep { !/^(?:0|None)\z/ } map { $_->[1] } $trace->changes($_, $type)] }
			@rows;
	}
	return \@lines;
}

my $buffered = Ptprv::Speaker->recorded(qw(-a --without pt -o buffer.data));
my $by_buffer = drawn($buffered, convert('buffer.data'));

# With PT, perf asks for switch records where the kernel has them, and else follows the tracepoint.
for my $options (['--switch-events'], []) {
	subtest "threads by @{[ @$options ? 'switch records' : 'the tracepoint' ]}" => sub {
		my $run = Ptprv::Speaker->trapped('pt.data', @$options);
		my @found = Ptprv::Speaker::payloads(perf_events('pt.data'));
		same_list((map { [sort map { "@$_{qw(ns cpu tid payload)}" } @$_] } \@found, $run->{words}),
			'perf finds each word, with its time, CPU and thread');
		same_list(listed([$run->heard('pt.data', @$_)], qw(ns cpu)), listed($run->{deeds}, qw(ns cpu)),
			"marks are whole, and look-alikes stay raw: @$_") for [], [qw(--engine perf)];

		my $trace = convert('pt.data');
		my ($native, $verdicts) = (records(), $run->judge($trace));
		is_deeply([map { @$_ } @$verdicts{qw(wrong unknown)}], [], 'the views show what it did');
		same_list(drawn($run, $trace), $by_buffer, 'and what they do with the buffer');
		convert('pt.data', qw(--engine perf));
		same_list(records(), $native, 'both engines give the same records');

		my (%head, $moved);
		for my $word (@{ $run->{words} }) {
			my $head = delete $head{ $word->{tid} };
			$moved++ if $head && $head->{cpu} != $word->{cpu};
			$head{ $word->{tid} } = $word if !$head && $word->{payload} >> 57 == (1 << 5 | 4);
		}
		ok($moved, 'some marks did begin on one CPU and end on another') if run('nproc')->{out} > 1;
	};
}

subtest 'a pause' => sub {
	local $ENV{PTPRV_PAUSE} = 1;
	my $run = Ptprv::Speaker->trapped('pt.data', '--switch-events');
	my ($from, $to) = map { $_->{ns} } grep { $_->{text} =~ /^(?:paused|resuming)\z/ } @{ $run->{deeds} };
	my $later = sub (@deeds) { listed([grep { !$_->{worker} && $_->{ns} > $to } @deeds], 'ns') };

	# perf stops its events one by one, so PT may have words from inside the pause.
	for my $kept ('with', 'without') {
		@{ $run->{words} } = grep { $_->{ns} < $from || $_->{ns} > $to } @{ $run->{words} }
			if $kept eq 'without';
		my @heard = $run->heard($run->save('pt.data'));
		is(scalar(grep { $_->{ns} >= $from && $_->{ns} <= $to } @heard), 0, "$kept its words: no marks");
		same_list($later->(@heard), $later->(@{ $run->{deeds} }), 'the later ones are whole');
		my $verdicts = $run->judge(convert('pt.data'));
		is($verdicts->{wrong}[0], undef, 'nothing is wrong');
		ok(@{ $verdicts->{unknown} } && @{ $verdicts->{right} }, 'and only some is unknown');
	}
};

done_testing;
