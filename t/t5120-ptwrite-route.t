# pt-record sends marks by PTWRITE only where PT records it on every CPU, and libptmark runs it only
# where the CPU has it. sysfs is made up, and a wrapper of perf takes the PT event away.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use POSIX qw(uname);
use Test::More;

use Ptprv::Live;
use Ptprv::Speaker;
use Ptprv::Sysfs;
use Ptprv::Test;

plan skip_all => 'perf knows Intel PT on x86 only' if (uname)[4] ne 'x86_64';
plan skip_all => $_ for grep { $_ } why_not_live();

chmod 0755, spew('willing', "#!$^X\n", <<'END');
exec 'perf', grep { !/^(?:-S|--snapshot|--aux-sample)/ }
	map { s/^intel_pt.*/dummy:u/r =~ s/^(\d+),\d+\z/$1/r } @ARGV;
END
my @WILLING = qw(--perf ./willing);
my @ROUTES = qw(buffer PTWRITE);

sub on ($cpu) { return { env => { SYSFS_PATH => sysfs_of($cpu) } } }

sub route ($cpu, @options) {
	my $result = record(on($cpu), @options, qw(-- sh -c), 'cat "$PTMARK_DIR/control"');
	return $result->{status} ? $result->{err} : $ROUTES[unpack 'x16 V', $result->{out}];
}

is(route('sapphire_rapids', @WILLING, @$_), 'PTWRITE', "@$_: by PTWRITE")
	for ['-a'], [qw(-a --only ptwrite)], [qw(-a -z -e sched:sched_process_wait)];
is(route('sapphire_rapids', @WILLING, @$_), 'buffer', "@$_: by the buffer")
	for ['-q'], [qw(-C 0)], [qw(-a -C 0)], [qw(-a -S)], [qw(-a --snapshot=e)], [qw(-a --aux-sample)], [qw(-a --flight)],
	[qw(-a --all-kernel)], [qw(-a --without ptwrite)], [qw(-a --without pt)], [qw(-a -e intel_pt//u)];
is(route($_, @WILLING, '-a'), 'buffer', "$_: by the buffer") for qw(skylake amd);
is(route('sapphire_rapids', '-a'), 'buffer', 'by the buffer after PT has failed to open');

SKIP: {
	skip $_, 2 for grep { $_ } Ptprv::Speaker::why_no_trap();
	skip 'this CPU does not lack PTWRITE', 2 if Ptprv::Speaker::cpu_runs_ptwrite();
	my $run = Ptprv::Speaker->recorded(on('sapphire_rapids'), @WILLING, '-a');
	my @marks = grep { $_->{name} ne 'ptwrite' } @{ $run->{deeds} };
	is(scalar @{ $run->{words} }, @{ $run->{deeds} } - @marks,
		"where the CPU lacks it after all, the only SIGILLs are the program's own");
	same_list((map { Ptprv::Speaker::by_worker($_, qw(name text)) } [$run->heard('perf.data')], \@marks),
		'and the marks go by the buffer');
}

done_testing;
