# An installation does the main job after it is moved, for a user without privilege, and uninstalling
# leaves nothing. With PTPRV_TARBALL, the tarball of `make static` is tried in its place.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Cwd qw(getcwd);
use File::Find qw(find);
use File::Path qw(make_path);
use Test::More;

use Ptprv::GpuLog qw(iteration kernel log_text);
use Ptprv::Live;
use Ptprv::Nanos6;
use Ptprv::Test;

my $NOBODY = 65_534;
my $HERE = getcwd();
my $PREFIX = "$HERE/moved";
my $EXAMPLES = "$PREFIX/share/doc/ptprv/examples";
my $TARBALL = $ENV{PTPRV_TARBALL};

my @user = ('setpriv', "--reuid=$NOBODY", "--regid=$NOBODY", '--clear-groups');
@user = () if $> || run(@user, 'true')->{status};

# What is built is installed as it is.
sub make (@args) {
	delete local @ENV{qw(MAKEFLAGS MAKELEVEL DESTDIR)};
	return run({ setup => sub { umask 077 } },
		qw(make -s -o release -C), source('.'), 'RELEASE_BUILD=' . built('.'), @args);
}

sub succeeds ($result, $name) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	is $result->{status}, 0, $name or diag $result->{err};
	return $result;
}

sub contents ($folder) {
	my @paths;
	find({ no_chdir => 1, wanted => sub { push @paths, $1 if m{^\Q$folder\E/(.+)} } }, $folder);
	return [sort @paths];
}

sub as_user ($command) {
	my %env = (PATH => "$PREFIX/bin:$ENV{PATH}", PKG_CONFIG_PATH => "$PREFIX/lib/pkgconfig",
		PERF_EXEC_PATH => "$PREFIX/libexec/ptprv", HOME => getcwd());
	return run({ env => \%env }, @user, 'sh', '-ec', $command);
}

# The command must leave a valid out.prv, whose labels have this one.
sub draws ($command, $label, $name) {
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	unlink glob 'out.p*';
	my $result = as_user($command);
	return ok(!$result->{status} && !Ptprv::Trace->load('out.prv')->faults && slurp('out.pcf') =~ $label,
		$name) || diag $result->{err};
}

sub install () {
	succeeds make('install', "DESTDIR=$HERE/a stage", 'PREFIX=/opt/pt'), "make install, $_"
		for 'once', 'twice';
	is_deeply [grep { !m{^opt/pt/} } @{ contents('a stage') }], [qw(opt opt/pt)],
		'writes under DESTDIR and PREFIX alone';
	return rename 'a stage/opt/pt', $PREFIX;
}

sub unpack_tarball () {
	mkdir $PREFIX;
	return succeeds run(qw(tar --strip-components=1 -C), $PREFIX, '-xf', $TARBALL), 'it unpacks';
}

sub check_files () {
	my @shared = -d built('share') && !$TARBALL ? map { "share/$_" } @{ contents(built('share')) } : ();
	is_deeply [grep { !-e "$PREFIX/$_" } @shared,
			qw(bin/pt-report-mpi lib/libptmark.a lib/libptmark.so.1 lib/ptprv/libptmpi.so lib/ptprv/libptonline.so
				share/doc/ptprv/LICENSE
				share/doc/ptprv/record/mark/LICENSE)],
		[], 'libraries and manuals are there';
	return is run('find', $PREFIX, qw(! -perm -o=r))->{out}, '', 'and anyone may read them';
}

sub check_converting () {
	my $power = "$EXAMPLES/power.data";
	draws "pt-report $power -o out.prv", qr/C-state/, 'pt-report converts';
	draws "pt-report --engine perf $power -o out.prv", qr/C-state/, 'and finds its dlfilter';
	return draws "perf script report ptprv -i $power -o out.prv", qr/C-state/, 'perf finds the wrapper';
}

sub check_recording () {
	plan skip_all => 'perf may not record for this user'
		if as_user('perf stat -e dummy:u true')->{status};
	my $convert = 'pt-report -o out.prv';
	my $cc = "cc $EXAMPLES/solver.c -pthread -o solver \$(pkg-config --cflags ptmark)";
	draws "$cc \$(pkg-config --libs ptmark) -lm; pt-record ./solver; $convert", qr/sweep/,
		'a program built by pkg-config is recorded with its marks';
	like as_user('ldd solver')->{out}, qr{libptmark\.so\.1 => \Q$PREFIX\E/}, 'it loads the soname';
	draws "$cc $PREFIX/lib/libptmark.a -lm; pt-record ./solver; $convert", qr/sweep/,
		'and so is one built with the archive';
	like as_user('pt-record --mpi cat /proc/self/maps')->{out}, qr{\Q$PREFIX\E/lib/ptprv/libptmpi},
		'--mpi preloads its library';
SKIP: {
		skip 'the OpenMP tool is not built', 1 if !$TARBALL && !-e built('lib/ptprv/libptomp.so');
		draws "cc -g -fopenmp $EXAMPLES/tasks.c -o tasks; pt-record --openmp ./tasks; $convert",
			qr/tasks\.c:\d+/, '--openmp finds its tool';
	}
	return;
}

# The loader itself tells which files it takes, plugins among them.
sub check_bundle () {
	Ptprv::Nanos6->new(start => 1000)->worker(10, 0, 102)->on(20, 0, thread_shutdown => 102)->save('ctf');
	spew('gpu.json', log_text({}, iteration(5, 10, 20, 90, 91, 92), kernel('k', 64, [30, 40, 80], [50, 60, 0])));
	my $watch = 'LD_DEBUG=libs LD_DEBUG_OUTPUT=loaded';
	draws "$watch pt-report ctf -o out.prv", qr/Runtime/, 'it reads CTF';
	draws "$watch pt-report gpu.json -o out.prv", qr/kernel/i, 'and JSON';
	as_user("$watch pt-record --version");
	my @loaded = map { slurp($_) =~ /calling init: (.*)/g } glob 'loaded.*';
	ok scalar(grep { /plugin-ctf/ } @loaded), 'with a plugin';
	is_deeply [grep { !m{^\Q$PREFIX\E/|/(?:ld-linux.*|lib(?:c|m|dl|rt|pthread))\.so} } @loaded], [],
		'and with no library of the host but glibc';
	is run('find', $PREFIX, qw(-lname /*))->{out}, '', 'no link leads out';

	my $licences = "$PREFIX/share/doc/ptprv/bundled";
	my %package = slurp("$licences/README") =~ /^(lib\/\S+) +(\S+)/mg;
	return is_deeply [grep { !$package{$_} || !@{ contents("$licences/$package{$_}") } }
			map { s{^\Q$PREFIX\E/}{}r } glob "$PREFIX/lib/ptprv/*/*"], [], 'each has its licence';
}

sub check_uninstalling () {
	succeeds make('uninstall', "PREFIX=$PREFIX"), 'make uninstall, where it was moved to';
	is_deeply contents($PREFIX), [], 'leaves nothing';
	fails_with make('uninstall', "PREFIX=$PREFIX"), 2, qr/not installed in/, 'and says so next time';

	make_path("$PREFIX/bin", "$PREFIX/include");
	spew("$PREFIX/bin/other");
	succeeds make($_, 'PREFIX=~/moved'), "make $_ under a tilde, among others" for qw(install uninstall);
	return is_deeply contents($PREFIX), [qw(bin bin/other include)], 'leaves what was there';
}

# The everyday build is not optimized across files, and must never be what is installed or measured.
sub check_release_build () {
	delete local @ENV{qw(MAKEFLAGS MAKELEVEL CFLAGS)};
	for my $target (qw(all install static bench)) {
		my $plan = run(qw(make -n -C), source('.'), "B=$HERE/planned", $target)->{out};
		my @compiled = $plan =~ m{^.* -c \S+ -o \S+/obj/\S+$}mg;
		same_list [grep { /-flto/ xor $target eq 'all' } @compiled], \@compiled, "-flto in make $target";
		like $plan, qr{scripts/(?:install|bundle) \S+/release |/release" scripts/bench}, 'which takes those objects'
			if $target ne 'all';
	}
	return;
}

umask 022;
chmod 0755, $HERE;
$TARBALL ? unpack_tarball() : install();
mkdir 'work';
chown $NOBODY, $NOBODY, 'work' if @user;
chdir 'work' or die "cannot enter work: $!\n";

check_files();
subtest converting => \&check_converting;
subtest recording => \&check_recording;
$TARBALL ? check_bundle() : check_uninstalling();
subtest 'the release build' => \&check_release_build;

done_testing;
