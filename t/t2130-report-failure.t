# Output appears whole or not at all: each failure gets one message, and spares an earlier trace.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Find qw(find);
use Test::More;

use Ptprv::Script;
use Ptprv::Test;

sub recording ($calls) {
	return Ptprv::Script->new->process(app => 10)->run(1000, 0, 10)->calls(1100, 0, $calls);
}

sub contents ($folder) {
	my %files;
	find({ no_chdir => 1, wanted => sub { $files{$_} = -f $_ && slurp($_) } }, $folder);
	return \%files;
}

recording(1)->save('small.data');
recording(4000)->save('large.data');
mkdir 'to';
is(report('small.data', '-o', "to/out.$_")->{status}, 0, "an earlier .$_") for qw(prv prv.gz);

sub spares ($name, $message, @command) {
	my $before = contents('to');
	my $result = run(@command);
	return subtest $name => sub {
		fails_with($result, 1, $message, 'the cause is named');
		like($result->{err}, qr/\Apt-report: .*\n(?:  .*\n)+\z/, 'once, with a way out');
		is_deeply(contents('to'), $before, 'nothing changes');
	};
}

my $tool = built('bin/pt-report');
my @convert = ($tool, qw(-o to/out.prv));
mkdir 'folder';
spares('a missing file', qr/absent\.data.*No such file/, @convert, 'absent.data');
spares('a second file that is missing', qr/absent/, @convert, qw(large.data absent.data));
spares('an empty file', qr/empty\.data is empty/, @convert, spew('empty.data'));
spares('an empty stdin', qr/is empty/, @convert, '-');
spares('an empty folder', qr/folder/, @convert, 'folder');
spares('text', qr/notes.* not a /, @convert, spew('notes', "Some words.\n" x 50));
spares('a program', qr/pt-report.* not a /, @convert, $tool);
spares('a header cut short', qr/cut\.data/, @convert,
	spew('cut.data', substr slurp('small.data'), 0, 50));
spares('a big-endian file', qr/big-endian/, @convert,
	spew('swapped.data', '2ELIFREP', substr slurp('small.data'), 8));
spares('a recording of nothing', qr/nothing to draw/, @convert,
	Ptprv::Script->new->process(app => 10)->save('nothing.data'));
spares('a missing folder', qr/cannot write to\/no\/out\.prv: No such/, $tool,
	qw(small.data -o to/no/out.prv));

mkdir 'to/taken.row';
spew('to/blocked.cfg');
spares('a folder in the way', qr/taken\.row/, $tool, qw(small.data -o to/taken.prv));
spares('a file in the way', qr/blocked\.cfg/, $tool, qw(small.data -o to/blocked.prv));

# The limit is in blocks of 512 bytes. The last case fits the .prv and fails on a later file.
for my $case ([8, qw(large.data -j 1 -o to/out.prv)], [8, qw(large.data -j 2 -o to/out.prv)],
	[8, qw(large.data -o to/out.prv.gz)], [2, qw(small.data -o to/new.prv)])
{
	my ($blocks, @args) = @$case;
	spares("a full disk, with @args", qr/cannot write to\/.*Free some space/s,
		'sh', '-c', "ulimit -f $blocks && exec \"\$@\"", 'sh', $tool, @args);
}

symlink 'out.prv', 'to/link.prv';
report(qw(large.data -o to/link.prv));
ok(-l 'to/link.prv' && -s 'to/out.prv' > 100_000, 'success writes through a link');

# The library sends the process a signal at the first rename, and gives any thread time to take it.
spew 'signal.c', <<'END';
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int rename(const char *from, const char *to)
{
	static int renames;

	if (!renames++ && kill(getpid(), SIGTERM) == 0)
		usleep(200000);
	return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
END
run(qw(cc -shared -fPIC signal.c -o signal.so));
mkdir $_ for qw(whole ended);
report(qw(large.data -j 2 -o whole/out.prv.gz));
my %preload = (LD_PRELOAD => './signal.so', ASAN_OPTIONS => 'verify_asan_link_order=0');
is(report({ env => \%preload }, qw(large.data -j 2 -o ended/out.prv.gz))->{signal}, 15, 'a signal ends it');
same_list([sort map { s/^ended//r } keys %{ contents('ended') }], [sort map { s/^whole//r } keys %{ contents('whole') }],
	'but only once all of the outputs have their names');

done_testing;
