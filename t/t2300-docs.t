# The manual says what the tools do: its views and options are theirs, and its links lead somewhere.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Basename qw(dirname);
use Test::More;

use Ptprv::Test;

my ($view, @listed);
for my $line (split /\n/, report('--list-views')->{out}) {
	$view = $1 if $line =~ /^(\S+)/;
	push @listed, "$view $1 $2" if $line =~ /^ +(\d+) (.*)/;
}
same_list [map { /^\| `(\S+)` \| (\d+) \| (.*?) \|/ ? "$1 $2 $3" : () }
		split /\n/, slurp(source('docs/views.md'))], \@listed, 'every view, type and label';

my @pages = (source('README.md'), glob source('docs/*.md'));
my $manual = join '', map { slurp($_) } @pages;
my $help = report('--help')->{out} . record('--help')->{out};
my @options = $help =~ /^ {6}(--[a-z-]+)/mg;
ok @options > 10, 'the tools have options';
is_deeply [grep { $manual !~ /\Q$_\E\b/ } @options], [], 'each of which is in the manual';

sub leads_somewhere ($page, $link) {
	my ($file, $section) = split /#/, $link;
	my $path = $file ? dirname($page) . "/$file" : $page;
	return -e $path if !$section || !-e $path;
	return grep { $section eq lc(s/[^\w -]//gr) =~ tr/ /-/r } slurp($path) =~ /^#+ (.*)/mg;
}

for my $page (@pages) {
	my @links = slurp($page) =~ /\]\((?!https:)([^)]+)/g or next;
	is_deeply [grep { !leads_somewhere($page, $_) } @links], [], 'the links of ' . $page =~ s{.*/}{}r;
}
is_deeply [grep { index(slurp($pages[0]), s{.*/(?=docs/)}{}r) < 0 } @pages[1 .. $#pages]], [],
	'the README lists every page';

my $code = join '', map { slurp(source($_)) }
	qw(lib/formats/groups.c lib/formats/needs.c views/list.h views/kernel/disks.c report/analysis/disks.c);
my $architecture = slurp(source('docs/architecture.md'));
my @excerpts = map { split /\n\n/ } $architecture =~ /^```c\n(.*?)\n```$/msg;
ok @excerpts > 5, 'architecture.md has a worked example';
is_deeply [grep { index($code, $_) < 0 } @excerpts], [], 'which quotes the code that is built';
is_deeply [grep { !-e source($_) } $architecture =~ m{`((?:lib|decode|model|views|report|record|t)/[\w/.-]*)`}g], [],
	'and names only files that exist';

done_testing;
