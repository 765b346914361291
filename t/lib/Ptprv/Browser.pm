# A headless Chromium that shows local pages, driven through its DevTools pipe. It can resolve no
# name, and notes every request and every complaint of the page.
package Ptprv::Browser;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use Cwd qw(abs_path);
use Exporter qw(import);
use IO::Handle;
use JSON::PP;
use List::Util qw(first);
use MIME::Base64 qw(decode_base64);
use POSIX ();

use Ptprv::Test;

our @EXPORT = qw(why_no_browser);

my $JSON = JSON::PP->new->utf8->allow_nonref;
my @FLAGS = qw(--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --no-first-run
	--disable-background-networking --disable-component-update --remote-debugging-pipe
	--no-proxy-server --user-data-dir=chromium);

sub program () {
	return first { -x } map { ("$_/chromium", "$_/chromium-browser") } split /:/, $ENV{PATH};
}

sub why_no_browser () {
	return program() && !run(program(), '--version')->{status} ? '' : 'Chromium is not installed';
}

# may_reach is the one address and port, if any, that pages may ask for something.
sub new ($class, %options) {
	my $rules = join ', ', (map { "MAP $_ $_" } $options{may_reach} // ()), 'MAP * ~NOTFOUND';
	pipe my $its_in, my $to or croak "no pipe: $!";
	pipe my $from, my $its_out or croak "no pipe: $!";
	my $setup = sub {
		# By way of high numbers, since either may be 3 or 4 already.
		POSIX::dup2(fileno $its_in, 103);
		POSIX::dup2(fileno $its_out, 104);
		POSIX::dup2(100 + $_, $_) for 3, 4;
	};
	my $self = bless { to => $to, from => $from }, $class;
	$self->{job} = start({ setup => $setup }, program(), @FLAGS, "--host-resolver-rules=$rules", 'about:blank');
	close $_ for $its_in, $its_out;
	$to->autoflush;
	my $target = $self->call('Target.createTarget', url => 'about:blank')->{targetId};
	$self->{session} =
		$self->call('Target.attachToTarget', targetId => $target, flatten => \1)->{sessionId};
	$self->call("$_.enable") for qw(Page Runtime Log Network);
	return $self->resize(1280, 900);
}

sub receive ($self) {
	local $/ = "\0";
	my $text = readline $self->{from} // croak 'Chromium has gone: ' . finish($self->{job})->{err};
	chomp $text;
	my $message = $JSON->decode($text);
	my $event = $message->{method} // '';
	push @{ $self->{requests} }, $message->{params}{request}{url} if $event eq 'Network.requestWillBeSent';
	push @{ $self->{complaints} }, $text
		if $event =~ /exceptionThrown|consoleAPICalled|entryAdded|DialogOpening/;
	$self->{loaded} = 1 if $event eq 'Page.loadEventFired';
	return $message;
}

sub call ($self, $method, %params) {
	my %request = (id => ++$self->{serial}, method => $method, params => \%params);
	$request{sessionId} = $self->{session} if $self->{session};
	print { $self->{to} } $JSON->encode(\%request), "\0";
	my $reply = {};
	$reply = $self->receive until ($reply->{id} // 0) == $request{id};
	return $reply->{result} // croak "$method: $reply->{error}{message}";
}

# The value of some JavaScript, once the page has drawn what it had to.
sub value ($self, $code) {
	$self->call('Runtime.evaluate', awaitPromise => \1, expression =>
		'new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))');
	my $reply = $self->call('Runtime.evaluate', expression => $code, returnByValue => \1, awaitPromise => \1);
	croak "$code: $reply->{result}{description}" if $reply->{exceptionDetails};
	return $reply->{result}{value};
}

sub text ($self, $selector) {
	return $self->value("(node => node.hidden ? '' : node.innerText)(document.querySelector('$selector'))");
}

sub visit ($self, $path, $fragment = '') { return $self->go_to('file://' . abs_path($path), $fragment) }

# By way of a blank page, since another fragment of the same page would load nothing.
sub go_to ($self, $url, $fragment = '') {
	return $self->load('about:blank')->load($url, $fragment);
}

sub load ($self, $url, $fragment = '') {
	$self->@{qw(requests complaints loaded url)} = ([], [], 0, $url);
	$self->call('Page.navigate', url => "$url$fragment");
	$self->receive until $self->{loaded};
	return $self;
}

# Since the visit: errors, console output, dialogs, and requests for anything but the page.
sub faults ($self) {
	$self->value('0');
	return [@{ $self->{complaints} }, grep { $_ ne $self->{url} } @{ $self->{requests} }];
}

sub resize ($self, $width, $height) {
	$self->call('Emulation.setDeviceMetricsOverride', width => $width, height => $height,
		deviceScaleFactor => 1, mobile => \0);
	return $self;
}

sub scheme ($self, $name) {
	$self->call('Emulation.setEmulatedMedia',
		features => [{ name => 'prefers-color-scheme', value => $name }]);
	return $self;
}

# $what is Moved, Pressed, Released or Wheel, and $at is [x, y].
sub mouse ($self, $what, $at, %more) {
	$self->call('Input.dispatchMouseEvent', type => "mouse$what", x => $at->[0], y => $at->[1], %more);
	return $self;
}

sub drag ($self, $from, $to, %more) {
	$self->mouse(Pressed => $from, button => 'left', clickCount => 1, %more);
	$self->mouse(Moved => $to, button => 'left', buttons => 1, %more);
	return $self->mouse(Released => $to, button => 'left', clickCount => 1, %more);
}

sub click ($self, $selector) {
	my $at = $self->value(<<~"END");
		(node => {
			node.scrollIntoView({ block: 'center' });
			const box = node.getBoundingClientRect();
			return [box.x + box.width / 2, box.y + box.height / 2];
		})(document.querySelector('$selector'))
		END
	return $self->drag($at, $at);
}

# The keys are named as KeyboardEvent names them.
sub press ($self, @keys) {
	my %codes = (Tab => 9, Enter => 13, Escape => 27, ArrowLeft => 37, ArrowUp => 38, ArrowRight => 39, ArrowDown => 40);
	for my $key (@keys) {
		my %event = (key => $key, windowsVirtualKeyCode => $codes{$key} // 0);
		my $text = $key eq 'Enter' ? "\r" : $codes{$key} ? '' : $key;
		$self->call('Input.dispatchKeyEvent', type => $_, %event, text => $text) for qw(keyDown keyUp);
	}
	return $self;
}

sub tap ($self, $at) {
	$self->call('Input.dispatchTouchEvent', type => 'touchStart', touchPoints => [{ x => $at->[0], y => $at->[1] }]);
	$self->call('Input.dispatchTouchEvent', type => 'touchEnd', touchPoints => []);
	return $self;
}

sub reload ($self) {
	$self->{loaded} = 0;
	$self->call('Page.reload');
	$self->receive until $self->{loaded};
	return $self;
}

# Where a time is on the screen, in a row of one of the timeline's panels.
sub place ($self, $ns, $row = 0, $panel = 0) {
	return $self->value(<<~"END");
		(({ canvas, pitch }) => {
			canvas.scrollIntoView({ block: 'nearest' });
			const box = canvas.getBoundingClientRect();
			return [box.x + timeline.scale.within($ns), box.y + ($row + 0.4) * pitch];
		})(timeline.panels[$panel])
		END
}

sub tooltip_at ($self, @where) { return $self->mouse(Moved => $self->place(@where))->text('#tooltip') }

sub in_sight ($self) { return $self->value('[timeline.from, timeline.to].map(Math.round)') }

sub picture ($self) {
	$self->value('0');
	return decode_base64($self->call('Page.captureScreenshot')->{data});
}

# Chromium ends when its pipe closes.
sub quit ($self) {
	close $self->{to};
	return finish($self->{job});
}

1;
