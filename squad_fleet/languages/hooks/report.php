<?php
// Runs before every PHP script. Has PHPUnit and Pest write a report, unless they already do.
(static function () {
    $folder = getenv('SQUAD_REPORTS');
    $arguments = isset($_SERVER['argv']) ? $_SERVER['argv'] : [''];
    if (!$folder || !preg_match('/^(phpunit|pest|paratest)(\.phar)?$/', basename($arguments[0]))) {
        return;
    }
    // Runners that a test starts are part of that test, and must not report.
    putenv('SQUAD_REPORTS');
    unset($_SERVER['SQUAD_REPORTS'], $_ENV['SQUAD_REPORTS']);
    if (!preg_grep('/^--log-junit/', $arguments)) {
        array_splice($arguments, 1, 0, ["--log-junit=$folder/php-" . getmypid() . '.xml']);
        $GLOBALS['argv'] = $_SERVER['argv'] = $arguments;
        $GLOBALS['argc'] = $_SERVER['argc'] = count($arguments);
    }
})();
